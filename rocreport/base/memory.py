"""A cache that lives as long as the object whose work it saves."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")


class Remembering:
    """Keeps work that several measures or jobs share, such as a fit. A `replace`d copy starts afresh."""

    @cached_property
    def _known(self) -> dict[Hashable, Any]:
        return {}

    def remember(self, name: Hashable, compute: Callable[[], T]) -> T:
        if name not in self._known:
            self._known[name] = compute()
        value: T = self._known[name]
        return value
