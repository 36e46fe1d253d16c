"""What a spec can say about the look of its report."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field, field_validator

from rocreport.base.names import quote
from rocreport.base.options import Options


def _colour(value: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", value):
        raise ValueError(f'{quote(value)} is not a colour. Write it in hex and in quotes, such as "#0072b2".')
    return (value if len(value) == 7 else "#" + "".join(2 * digit for digit in value[1:])).lower()


def _font(value: str) -> str:
    names = [name.strip(" '\"") for name in value.split(",")]
    if not all(re.fullmatch(r"[\w .-]+", name) for name in names):
        raise ValueError(f"{quote(value)} is not a list of fonts. Write it such as: Georgia, serif.")
    return ", ".join(name if re.fullmatch(r"[A-Za-z-]+", name) else f"'{name}'" for name in names)


Colour = Annotated[str, AfterValidator(_colour)]


class Theme(Options):
    colors: Annotated[list[Colour], Field(min_length=1)] | dict[str, Colour] | None = None
    """Hex colours: a list that classes and scores take in turn, or a mapping from their names."""
    accent: Colour | None = None
    """The colour of links, sliders and rules."""
    font: Annotated[str, AfterValidator(_font)] | None = None
    """A CSS list of font families, for the page and the charts."""
    logo: str | None = None
    """An image file to show beside the title."""
    css: str | None = None
    """Extra CSS, or the name of a `.css` file."""

    @field_validator("accent", "colors", mode="before")
    @classmethod
    def _not_a_comment(cls, given: Any) -> Any:
        values = given.values() if isinstance(given, dict) else given if isinstance(given, list) else [given]
        if None in values:
            problem = "A colour is empty, since # starts a comment"
            raise ValueError(f'{problem}. Put it in quotes, such as "#0072b2".')
        return given
