"""Names to classes, through a group of entry points. A class loads only when it is used."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import Distribution, EntryPoint, entry_points
from typing import Generic, TypeVar

from rocreport.base.errors import SpecError
from rocreport.base.names import intended, listing, quote, suggest

T = TypeVar("T")


def _package(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


@cache
def _with_version(package: Distribution) -> str:
    return f"{package.name} {package.version}"


@dataclass
class Registry(Generic[T]):
    """The classes that installed packages provide, rocreport itself among them.

    `synonyms` map other usual names to those of the entry points. `hints` do the same for ambiguous names,
    which are suggested in a message but not accepted.
    """

    group: str
    noun: str
    base: type[T]
    synonyms: Mapping[str, str] = field(default_factory=dict)
    hints: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def entries(self) -> dict[str, list[EntryPoint]]:
        claims: dict[str, list[EntryPoint]] = {}
        for entry in sorted(entry_points(group=self.group), key=lambda entry: (entry.name, entry.value)):
            claims.setdefault(entry.name, []).append(entry)
        return claims

    def __contains__(self, name: str) -> bool:
        return self.own_name(name) in self.entries

    def own_name(self, name: str) -> str:
        """The entry point's name for this name or synonym. A plugin's own entry point wins over a synonym."""
        return name if name in self.entries else self.synonyms.get(name, name)

    def provider(self, name: str) -> str:
        entry = self.entries[self.own_name(name)][0]
        return _with_version(entry.dist) if entry.dist else entry.module

    def load(self, name: str, *at: str | int) -> type[T]:
        if name not in self:
            meant = intended(name, [*self.entries, *self.synonyms, *self.hints]) or name
            meant = self.hints.get(meant, meant)
            remedy = suggest(meant, [meant] if meant in self else self.entries, f"{self.noun}s")
            raise SpecError(f"There is no {self.noun} {quote(name)}. {remedy}", *at)
        first, *others = self.entries[self.own_name(name)]
        if others:
            packages = listing(f"{_package(entry)} ({entry.value})" for entry in (first, *others))
            raise SpecError(
                f"The {self.noun} {quote(name)} is claimed by both {packages}. Uninstall one.", *at
            )

        def faulty(problem: str) -> SpecError:
            # Reading a package's name is slow, so it waits for a fault.
            return SpecError(
                f"The plugin {_package(first)} ({first.value}), which provides {quote(name)}, {problem}", *at
            )

        try:
            loaded = first.load()
        except (Exception, SystemExit) as error:
            raise faulty(f"failed to load: {error!r}. Upgrade or reinstall it.") from None
        if not (isinstance(loaded, type) and issubclass(loaded, self.base)):
            raise faulty(f"is not a subclass of rocreport.job.{self.base.__name__}. Upgrade or correct it.")
        return loaded
