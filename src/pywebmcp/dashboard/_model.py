"""What the models of queries and state share."""

from collections.abc import Sequence
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

T = TypeVar("T")

Items = Annotated[Sequence[T], AfterValidator(tuple)]
"""Given as a list and kept as a tuple, so that viewers can share a state without being able to change it."""

# These formats mark the places where a tool's schema lists the fields that there are now.
ANY_FIELD, TIME_FIELD = "field", "time-field"
FieldId = Annotated[str, Field(json_schema_extra={"format": ANY_FIELD})]
TimeFieldId = Annotated[str, Field(json_schema_extra={"format": TIME_FIELD})]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def replace(self, **changes: Any) -> Self:
        """A validated copy with these attributes changed."""
        return type(self)(**{**dict(self), **changes})

    def brief(self) -> dict[str, Any]:
        """As JSON data, less whatever has its default."""
        return self.model_dump(mode="json", exclude_defaults=True)
