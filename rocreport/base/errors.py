"""Mistakes in a spec or its data: where, what was found, and the remedy."""

from collections.abc import Sequence

Keys = tuple[str | int, ...]

# Starts a path at the top of the spec instead of at the job or source that is being worked on.
TOP = "/"


class RocreportError(Exception):
    """The spec, its data or the output is at fault. `problems` holds one message for each fault."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(self.problems)


class SpecError(Exception):
    """One mistake, with the keys that lead to the option at fault. The pipeline adds file and line.

    With `on_key`, the last key is at fault and not its value. `found` is a value of the wrong type.
    """

    def __init__(self, message: str, *at: str | int, on_key: bool = False, found: object = None) -> None:
        super().__init__(message)
        self.message = message
        self.at: Keys = at
        self.on_key = on_key
        self.found = found

    @property
    def path(self) -> Keys:
        """The keys from the top of the spec, once `under` has added all their parents."""
        return self.at[1:] if self.at[:1] == (TOP,) else self.at

    def under(self, *parent: str | int) -> "SpecError":
        if self.at[:1] == (TOP,):
            return self
        return SpecError(self.message, *parent, *self.at, on_key=self.on_key, found=self.found)

    def led_by(self, words: str) -> "SpecError":
        return SpecError(words + self.message, *self.at, on_key=self.on_key, found=self.found)


def raise_all(mistakes: Sequence[SpecError]) -> None:
    if mistakes:
        raise ExceptionGroup("mistakes in the spec", mistakes)


def flatten(error: BaseException) -> list[SpecError]:
    """The mistakes in an exception that `except* SpecError` caught."""
    if isinstance(error, BaseExceptionGroup):
        return [mistake for inner in error.exceptions for mistake in flatten(inner)]
    return [error] if isinstance(error, SpecError) else []
