"""What a build is given from outside its spec: values for parameters, and other files for sources."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from rocreport.base.errors import Keys, RocreportError
from rocreport.base.names import from_system, quote
from rocreport.base.options import Ratio, as_text, is_number
from rocreport.spec import parsing
from rocreport.spec.parsing import YamlDocument

_ITEM = re.compile(r"""(\s*"[^"]*"\s*|\s*'[^']*'\s*|[^,]*)(?:,|$)""")
_TRUTHS = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(["false", "no", "off", "0"], False)


@dataclass(frozen=True)
class Setting:
    """A named value, with the place where it was written. One that was `typed` as a flag is still text."""

    name: str
    value: Any
    document: YamlDocument = field(repr=False)
    path: Keys = ()
    typed: bool = False

    @classmethod
    def of_flag(cls, flag: str, text: str) -> Self:
        """From NAME=VALUE. Text without an equals sign, or with a slash before it, is a value alone."""
        name, equals, value = (text := from_system(text)).partition("=")
        equals = "" if "/" in name or "\\" in name else equals
        place = YamlDocument(f"{flag} {text}".strip())
        return cls(name.strip() if equals else "", value if equals else text, place, typed=True)

    def refusal(self, message: str) -> RocreportError:
        return self.document.error(message, *self.path, on_key=True)

    def like(self, default: Any, *, as_list: bool = False) -> "Setting":
        """The setting with its typed text converted, as the type of the spec's `default` suggests."""
        if isinstance(self.value, float) and math.isnan(self.value):
            raise self.refusal(f"{quote(self.name)} is not a number. Give one, or None for no value.")
        if not self.typed:
            return self
        text, usual = self.value.strip(), default[0] if default and isinstance(default, list) else default
        is_listed = as_list or (isinstance(default, list) and "," in text)
        items = text[1:-1] if text[:1] + text[-1:] == "[]" else text if is_listed else None
        if items is not None and not re.search(r"[][{}]", items):
            value: Any = [self._one(item.strip(), usual) for item in _ITEM.findall(items) if item.strip()]
        else:
            value = self._one(self.value, usual)
        return replace(self, value=value, typed=False)

    def _one(self, typed: str, usual: Any) -> Any:
        """Converts one value to the type of `usual`. If that is text, 007, 1.10 and null stay as typed."""
        if (text := typed.strip()).startswith(("[", "{", "'", '"')):
            with suppress(RocreportError):
                return parsing.parse(text, "").value
        value = parsing.plain_scalar(text)
        if isinstance(usual, str):
            if isinstance(value, str) or not isinstance(parsing.plain_scalar(usual), str):
                return typed
            if as_text(value) == text:
                return value
            return Ratio.spelt(value, text) if isinstance(value, float) else typed
        if isinstance(usual, bool):
            if text.lower() not in _TRUTHS:
                raise self.refusal(f"{quote(self.name)} is true or false in the spec. Give one of those.")
            return _TRUTHS[text.lower()]
        if not text:
            raise self.refusal(f"{quote(self.name)} has no value here. Give one, or null for none.")
        if is_number(usual) and re.fullmatch(r"[-+]?[0-9]+([.,][0-9]+)? ?%|[-+]?[0-9]+,[0-9]+", text):
            raise self.refusal(f"{quote(text)} is not a number. Write one as 0.9, or a list as [1, 2].")
        return typed if isinstance(value, str) else value


@dataclass(frozen=True)
class Given:
    """The settings of `--set` and `--data`. Of two with one name, the later wins. `files` are by source."""

    params: Sequence[Setting] = ()
    files: Sequence[Setting] = ()

    @classmethod
    def of_flags(cls, params: Sequence[str] | None, files: Sequence[str] | None) -> Self:
        settings = [Setting.of_flag("--set", text) for text in params or ()]
        for setting in settings:
            if not setting.name:
                raise setting.refusal("Give a parameter's name and its value, as in --set site=Oslo.")
        return cls(settings, [Setting.of_flag("--data", text) for text in files or ()])

    @classmethod
    def of_mapping(cls, params: Any, document: YamlDocument, *at: str) -> Self:
        """`at` leads to the mapping within the document."""
        if not isinstance(params, Mapping):
            problem = "`params` must map the names of parameters to their values, as in {site: Oslo}."
            raise document.error(problem, *at)
        values = parsing.from_mapping(params).value
        return cls([Setting(name, value, document, (*at, name)) for name, value in values.items()])

    def and_params(self, *settings: Setting) -> "Given":
        return replace(self, params=[*self.params, *settings])
