"""Controls hold text, in HTML's own ways. This turns what they hold into arguments."""

from collections.abc import Iterable
from typing import Any

from pywebmcp._core.parameters import Parameter, accepts_none, is_list
from pywebmcp._core.problems import invalid_arguments
from pywebmcp._core.schema import Schema
from pywebmcp._core.uploads import Upload

_UNCHECKED = ("", "0", "false", "off", "no")
_NOT_ARGUMENTS = ("csrfmiddlewaretoken", "csrf_token")


class FormFields:
    """A submitted form, which stands in for the agent's arguments."""

    def __init__(self, pairs: Iterable[tuple[str, str | Upload]]) -> None:
        self.texts: dict[str, list[str]] = {}
        self.files: dict[str, list[Upload]] = {}
        for name, value in pairs:
            if isinstance(value, Upload):
                if value.name:  # A file field that was left empty still sends a part.
                    self.files.setdefault(name, []).append(value)
            elif name not in _NOT_ARGUMENTS:
                # Sending a form turns each line break into CRLF.
                self.texts.setdefault(name, []).append(value.replace("\r\n", "\n"))

    def as_arguments(self, published: Schema, uploads: list[Parameter]) -> dict[str, Any]:
        properties, required = published.get("properties", {}), published.get("required", ())
        values: dict[str, Any] = {}
        for name, schema in properties.items():
            if name not in self.texts and name not in required and "default" not in schema:
                continue  # Left out, it differs from False or an empty list, as in an update.
            texts, kinds = self.texts.get(name, []), {each.get("type") for each in schema.get("anyOf", [schema])}
            if "array" in kinds:
                values[name] = [text for text in texts if text]
            elif kinds <= {"boolean", "null"}:
                # An unticked box sends nothing, and a hidden field often stands before it.
                values[name] = bool(texts) and texts[-1].lower() not in _UNCHECKED
            elif len(texts) > 1:
                raise invalid_arguments([((name,), "was sent more than once")])
            elif texts:
                values.update(held(name, texts[0], schema))
        # Unknown names are kept, to be refused by name. An empty file field comes as empty text in some frameworks.
        known = {*properties, *(each.alias for each in uploads)}
        unknown = {name: texts[0] if len(texts) == 1 else texts for name, texts in self.texts.items()}
        return values | {name: value for name, value in unknown.items() if name not in known}


def held(name: str, value: Any, schema: Schema) -> dict[str, Any]:
    """An empty text field holds "", but an empty number, date or choice holds nothing."""
    branches = schema.get("anyOf", [schema])
    if value != "" or any(
        each.get("type", "string") == "string" and not each.keys() & {"format", "pattern", "enum"} for each in branches
    ):
        return {name: value}
    return {name: None} if {"type": "null"} in branches else {}


def read_uploads(sent: Any, parameters: list[Parameter]) -> dict[str, Any]:
    form = sent if isinstance(sent, FormFields) else FormFields(())
    values: dict[str, Any] = {}
    for name in form.files.keys() - {each.alias for each in parameters}:
        raise invalid_arguments([((name,), "is not a known file field")])
    for parameter in parameters:
        files = form.files.get(parameter.alias, [])
        if not files and any(form.texts.get(parameter.alias, ())):
            raise invalid_arguments([((parameter.alias,), 'needs a form with enctype="multipart/form-data"')])
        if is_list(parameter):
            values[parameter.name] = files
        elif len(files) > 1:
            raise invalid_arguments([((parameter.alias,), "takes one file")])
        elif files or (parameter.required and accepts_none(parameter)):
            values[parameter.name] = files[0] if files else None
        elif parameter.required:
            raise invalid_arguments([((parameter.alias,), "needs a file, which the person must choose in the form")])
    return values
