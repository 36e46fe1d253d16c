"""The base and the field types of everything that a spec can say."""

import math
import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from rocreport.base.names import listing

_FRACTION = r"^\s*([0-9]{1,15}(?:\.[0-9]{1,15})?)\s*/\s*([0-9]{1,15}(?:\.[0-9]{1,15})?)\s*$"


class Ratio(float):
    """A number that was typed as 2/3 or as 1.10. As text it keeps that spelling, since it may be a name."""

    text: str

    @classmethod
    def if_one(cls, value: Any) -> Any:
        """A Ratio if the value is text such as "2/3", and otherwise the value itself."""
        if not (isinstance(value, str) and (parts := re.match(_FRACTION, value)) and float(parts[2])):
            return value
        return cls.spelt(float(parts[1]) / float(parts[2]), value)

    @classmethod
    def spelt(cls, number: float, text: str) -> Self:
        ratio = cls(number)
        ratio.text = text
        return ratio

    def __str__(self) -> str:
        return self.text


def or_fraction(number: Any) -> BeforeValidator:
    """Lets a number be typed as 2/3."""
    return BeforeValidator(
        Ratio.if_one, json_schema_input_type=number | Annotated[str, Field(pattern=_FRACTION)]
    )


def as_text(value: Any) -> Any:
    """A label or a title may be typed as 1 or true."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) or value is None else [value]


def one_or_more(item: Any) -> BeforeValidator:
    """Lets a list of one be typed without its brackets."""
    return BeforeValidator(_as_list, json_schema_input_type=item | list[item])


Name = Annotated[str, BeforeValidator(as_text), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Names = Annotated[list[Name], Field(min_length=1), one_or_more(Name)]
Number = Annotated[float, Field(ge=-1e100, le=1e100)]
Positive = Annotated[float, Field(gt=0, le=1e100)]
_ZeroToOne = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[_ZeroToOne, or_fraction(_ZeroToOne)]
_Between = Annotated[float, Field(gt=0, lt=1)]
Probability = Annotated[_Between, or_fraction(_Between)]
_UpToOne = Annotated[float, Field(gt=0, le=1)]
Prior = Annotated[_UpToOne, or_fraction(_UpToOne)]


class Options(BaseModel):
    """Unknown keys are errors, and nothing is coerced: `true` is not a number."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


class OneOf(Options):
    """A mapping that takes exactly one of the keys whose default is null."""

    @classmethod
    def _choices(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if field.default is None]

    @model_validator(mode="after")
    def _just_one(self) -> Self:
        if sum(getattr(self, name) is not None for name in self._choices()) != 1:
            raise ValueError(f"Give exactly one of {listing(self._choices(), 'or')}.")
        return self

    @property
    def chosen(self) -> tuple[Any, Any]:
        return next((name, value) for name, value in self if value is not None)
