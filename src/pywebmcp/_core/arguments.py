"""From one signature, the schema that the agent sees and the validation of what it sends."""

from collections.abc import Callable, Mapping
from typing import Any, NotRequired

import pydantic
from pydantic_core import PydanticSerializationError, to_json
from typing_extensions import TypedDict

from pywebmcp._core.ambiguity import branching_of, check_work
from pywebmcp._core.encoding import for_browser
from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp._core.exactness import Inexact, Shape
from pywebmcp._core.fields import FormFields, held, read_uploads
from pywebmcp._core.markers import Source
from pywebmcp._core.parameters import EMPTY, Parameter, Signature
from pywebmcp._core.plain_schema import PlainSchema
from pywebmcp._core.problems import from_validation, invalid_arguments, some_of
from pywebmcp._core.schema import Schema, for_providers, schema_of

_ALWAYS_CHEAP = 16 * 1024
_MOST_MEMORY = 128 * 1024 * 1024


def adapter_for(parameters: list[Parameter], extra: Any = EMPTY) -> pydantic.TypeAdapter[dict[str, Any]]:
    """Validates an object with one key for each parameter. A TypedDict, unlike a model, reserves no names."""
    fields = {
        each.name: each.annotation if each.default is EMPTY else NotRequired[each.annotation] for each in parameters
    }
    keywords = {"closed": True} if extra is EMPTY else {"extra_items": extra}
    return pydantic.TypeAdapter(TypedDict("Arguments", fields, **keywords))  # type: ignore[operator]


class Arguments:
    """The parameters that the agent and the page fill, under a mount that binds the names in `bound`."""

    def __init__(self, signature: Signature, bound: frozenset[str], docs: Mapping[str, str]) -> None:
        names = signature.names(Source.AGENT, Source.PAGE)
        self._parameters = [signature.parameters[name] for name in names if name not in bound]
        self._open = signature.extra is not EMPTY
        self._from_page = [each for each in self._parameters if each.source is Source.PAGE]
        self.uploads = [signature.parameters[name] for name in signature.names(Source.UPLOAD)]
        self.needs_upload = any(each.required for each in self.uploads)
        self.selectors = {each.alias: each.selector for each in self._from_page}
        self.defaults = {each.name: each.default for each in self._parameters if each.default is not EMPTY}
        try:
            self._adapter = adapter_for(self._parameters, signature.extra)
            whole = schema_of(self._adapter)
        except pydantic.PydanticUserError as error:
            raise SetupError(_explain_unusable_type(self._parameters, error)) from error
        validator = self._adapter.validator
        # Other types have rules of their own for JSON input, such as a strict model's for dates.
        is_plain = not self._open and all(each.annotation in (str, int, float, bool) for each in self._parameters)
        self._validate: Callable[[Any], dict[str, Any]] = (
            validator.validate_python if is_plain else self._validate_as_json
        )

        # `**kwargs` must not let the agent name what something else fills.
        agents = self._agents = {each.alias for each in self._parameters if each.source is Source.AGENT}
        spelt = {name for each in signature.parameters.values() for name in (each.name, each.alias)}
        self.reserved = frozenset(spelt | signature.fixed) - agents
        self._shape = Shape.of(whole)
        self._branching = branching_of(whole)
        self.schema = _as_published(
            for_providers(whole), [each for each in self._parameters if each.alias in agents], docs
        )
        self._properties: Mapping[str, Any] = whole.get("properties", {})

    def read(
        self, sent: Any, page: Any, depth: int, plain: PlainSchema | None, bound: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Validate a call's input. Gives Python values, and the plain data that they were made from.

        Args:
            sent: The agent's arguments, or a submitted form.
            page: For each `FromPage` parameter, the values of the controls that matched.
            depth: The limit on nesting.
            plain: The tool's `input_schema`, which is enforced before the signature.
            bound: The mount's values as JSON data, which `plain` may constrain too.
        """
        files = read_uploads(sent, self.uploads) if self.uploads or type(sent) is FormFields else None
        if type(sent) is FormFields:
            published = self.schema if plain is None else plain.without(self.reserved)
            sent = sent.as_arguments(published, self.uploads)
        if type(sent) is not dict:
            raise Refusal("invalid_arguments", "The arguments must be an object.")
        if not sent.keys() <= self._agents:
            self._refuse_unknown(sent)
        values = {**sent, **self._page_values(page)} if self._from_page else sent.copy()
        try:
            if plain is not None:
                listed = {name: each for name, each in values.items() if name in sent or name in plain.properties}
                values.update(plain.shape.exact(listed, depth))
                plain.enforce({**{name: bound[name] for name in plain.properties if name in bound}, **listed})
            values = self._shape.exact(values, depth, plain is None)
            if self._branching > 1:
                check_work(values, self._branching)
            valid = self._validate(values)
            return valid | files if files else valid, values
        except Inexact as problem:
            raise invalid_arguments([(problem.path, problem.message)]) from None
        except pydantic.ValidationError as error:
            raise from_validation(error) from None

    def _validate_as_json(self, values: dict[str, Any]) -> Any:
        text = to_json(values)
        # The limit leaves room for the longest plain list that a call of this size can hold.
        if len(text) > _ALWAYS_CHEAP and self._shape.worst_complaints(values) > max(_MOST_MEMORY, 128 * len(text)):
            raise Refusal("too_large", "The arguments are too much to check. Send less at a time, with short keys.")
        return self._adapter.validator.validate_json(text)

    def _refuse_unknown(self, sent: dict[str, Any]) -> None:
        unknown = [name for name in sent if (name in self.reserved if self._open else name not in self._agents)]
        if unknown:
            hint = "" if self._open else f". Use: {some_of(self.schema['properties']) or 'no arguments'}"
            raise invalid_arguments([((name,), f"is not a known argument{hint}") for name in unknown])

    def _page_values(self, page: Any) -> dict[str, Any]:
        values = {}
        for parameter in self._from_page:
            matches = page.get(parameter.alias) if isinstance(page, dict) else None
            if not isinstance(matches, list) or len(matches) != 1:
                found = "several controls match" if matches else "no control matches"
                problem = f"is read from the page, where {found} {parameter.selector!r}. Nothing was run"
                raise invalid_arguments([((parameter.alias,), problem)])
            values.update(held(parameter.alias, matches[0], self._properties[parameter.alias]))
        return values

    def check_against(self, plain: object) -> None:
        """Raise if a fixed `input_schema` and the function could never agree."""
        if not isinstance(plain, PlainSchema) or "properties" not in plain.schema:
            return
        for name in plain.properties:
            if not self._open and name not in self._properties and name not in self.reserved:
                raise SetupError(f"input_schema has {name!r}, but the function has no such parameter or **kwargs.")
        for name in self.schema.get("required", ()):
            if name not in plain.properties:
                raise SetupError(f"the function needs {name!r}, which input_schema does not have.")


def _as_published(whole: Schema, parameters: list[Parameter], docs: Mapping[str, str]) -> Schema:
    properties = {}
    for parameter in parameters:
        schema = properties[parameter.alias] = dict(whole["properties"][parameter.alias])
        own = pydantic.fields.FieldInfo.from_annotation(parameter.annotation).description
        if description := own or docs.get(parameter.name):
            schema["description"] = description
        if parameter.default is not EMPTY and parameter.default is not None:
            try:
                schema["default"] = for_browser(parameter.default)
            except PydanticSerializationError:
                continue  # A sentinel: the parameter is optional, with no default to show.
    published = {"type": "object", "properties": properties}
    if required := [name for name in whole.get("required", ()) if name in properties]:
        published["required"] = required
    return {
        **published,
        **{keyword: whole[keyword] for keyword in ("additionalProperties", "$defs") if keyword in whole},
    }


def _explain_unusable_type(parameters: list[Parameter], error: pydantic.PydanticUserError) -> str:
    for parameter in parameters:
        try:
            schema_of(adapter_for([parameter]))
        except pydantic.PydanticUserError as own:
            return (
                f"{parameter.name!r} cannot come from JSON: {own.message.splitlines()[0]} "
                "For the request, take `ctx: Context`; for an object of the app's, use a closure or a partial."
            )
    return error.message
