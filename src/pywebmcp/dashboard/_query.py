"""A question about one table, as the agent and the app write it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import to_jsonable_python

from pywebmcp.dashboard._model import FieldId, Items, Model, TimeFieldId

Aggregate = Literal["count", "count_distinct", "sum", "mean", "median", "min", "max", "std"]
Period = Literal[
    "year", "quarter", "month", "week", "day", "hour", "minute", "month_of_year", "day_of_week", "hour_of_day"
]
Operator = Literal[
    "=", "!=", ">", ">=", "<", "<=", "in", "not_in", "between", "contains", "starts_with", "is_null", "not_null"
]
Scalar = str | bool | int | float
Value = Scalar | Annotated[Items[Scalar], Field(max_length=200)]


class Filter(Model):
    field: FieldId
    op: Operator = Field(description="A null matches only is_null. contains and starts_with ignore case.")
    # Dates, decimals and UUIDs are kept as the text that JSON would make of them, so that saving changes nothing.
    value: Annotated[Value | None, BeforeValidator(lambda value: to_jsonable_python(value))] = Field(
        default=None,
        description="A list for in, not_in and between (inclusive). Dates are ISO 8601, and mean the whole day.",
    )


Filters = Annotated[Items[Filter], Field(max_length=20, description="A row must match all of them.")]


class Bucket(Model):
    field: TimeFieldId
    bucket: Period = Field(description="Weeks start on Monday, which is day_of_week 1.")


class Measure(Model):
    field: FieldId | None = Field(default=None, description="Leave it out to count rows.")
    op: Aggregate


class Order(Model):
    field: FieldId | None = None
    op: Aggregate | None = Field(default=None, description="Give it to order groups by a measure.")
    descending: bool = False


class Query(Model):
    """Give fields to list rows, or group_by and measures to summarise them. All fields must be of one table."""

    fields: Items[FieldId] = Field(default=(), max_length=100)
    group_by: Items[FieldId | Bucket] = Field(default=(), max_length=10)
    measures: Items[Measure] = Field(default=(), max_length=20)
    filters: Filters = ()
    order_by: Items[Order] = Field(default=(), max_length=10)
    limit: int | None = Field(default=None, ge=1, le=10**9)
    offset: int = Field(default=0, ge=0, le=10**9)
    table: str | None = Field(default=None, description="Needed only to count rows without naming a field.")

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if bool(self.fields) == bool(self.group_by or self.measures):
            raise ValueError("give either fields, to list rows, or group_by and measures, to summarise them")
        return self

    def field_ids(self) -> list[str]:
        parts: list[Any] = [*self.fields, *self.group_by, *self.measures, *self.filters, *self.order_by]
        named = (each if isinstance(each, str) else each.field for each in parts)
        return [each for each in named if each is not None]
