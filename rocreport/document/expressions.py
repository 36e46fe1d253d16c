"""Sandboxed Jinja expressions over the results, with a bound on what one may cost."""

import json
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError, nodes
from jinja2.parser import Parser
from jinja2.sandbox import SandboxedEnvironment

from rocreport.base import limits, numbers
from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import key, quote, stopped, suggest
from rocreport.base.options import Ratio

_FILTERS = (
    "abs first float int last length count list lower upper map max min select reject selectattr rejectattr "
    "reverse sort string sum capitalize title trim unique items"
)
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "*": operator.mul,
    "**": operator.pow,
    "%": operator.mod,
    "+": operator.add,
}
_FAULTS = (TemplateError, ArithmeticError, TypeError, ValueError, LookupError, AttributeError, RecursionError)


class _MissingKey(LookupError):
    """An expression asked a value for a `key` that it lacks."""

    def __init__(self, message: str, key: object) -> None:
        super().__init__(message)
        self.key = key


class Undefined(Exception):
    """The expression rests on a result that is undefined. The message names that result."""


class Absent:
    """Stands for an undefined result. It can be tested and printed; any other use raises Undefined."""

    def __init__(self, name: str, reason: str | None = None) -> None:
        self.reason = reason or f"{name} is undefined"

    def refuse(self, *_: Any) -> NoReturn:
        raise Undefined(self.reason)

    def __eq__(self, other: object) -> bool:
        return other is None or self.refuse()

    def __str__(self) -> str:
        return numbers.UNDEFINED

    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __float__ = __int__ = __round__ = __abs__ = refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = refuse
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __pow__ = __rpow__ = __neg__ = __pos__ = refuse
    __iter__ = __len__ = __format__ = __hash__ = refuse


class Earlier(dict[str, Any]):
    """Part of a baseline. A key that it lacks is undefined, since the spec may have grown since."""

    @classmethod
    def of(cls, value: Any) -> Any:
        if isinstance(value, Mapping):
            return cls({name: cls.of(item) for name, item in value.items()})
        return list(map(cls.of, value)) if isinstance(value, list) else value


def _too_costly() -> NoReturn:
    limit = f"the limit of {limits.EXPRESSION_RESULT:,} characters or items"
    raise OverflowError(f"its result would be too large, beyond {limit}")


def _size(value: Any) -> int:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return sum(map(_size, value)) + 1
    return len(value) + 1 if isinstance(value, str) else 1


def _affordable(template: str, marker: str, values: tuple[Any, ...]) -> str:
    """Refuses a format that would fill the memory, such as %999999999d or one whose width is a value."""
    is_wide = re.search(r"%[^a-zA-Z%]*([0-9]{3}|\*)|\{[^}]*([0-9]{3}|\{)|\{[^:}]*[.\[]", template)
    if is_wide or template.count(marker) * _size(values) > limits.EXPRESSION_RESULT:
        _too_costly()
    return template


def _format(template: Any, *values: Any) -> str:
    return _affordable(str(template), "%", values) % values


def _join(items: Any, separator: str = "") -> str:
    texts = [show(item) for item in items]
    if len(texts) * len(str(separator)) + _size(texts) > limits.EXPRESSION_RESULT:
        _too_costly()
    return str(separator).join(texts)


def _places(places: int) -> int:
    return places if abs(places) <= 20 else _too_costly()


def _round(value: float, precision: int = 0, method: str = "common") -> float:
    if method not in ("common", "floor", "ceil"):
        raise ValueError("the method of round must be common, floor or ceil")
    if method == "common" or math.isinf(value):
        return round(value, _places(precision))
    return float(getattr(math, method)(value * 10 ** _places(precision)) / 10**precision)


class _Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset(_OPERATORS)

    def __init__(self) -> None:
        super().__init__(undefined=StrictUndefined, optimized=False)
        self.globals.clear()
        self.filters = {name: self.filters[name] for name in _FILTERS.split()} | {
            "round": _round,
            "format": _format,
            "join": _join,
            "default": lambda value, other="": other if isinstance(value, Absent) else value,
            "fixed": lambda value, places=None: numbers.fixed(value, places and _places(places)),
            "percent": lambda value, places=None: numbers.percent(value, places and _places(places)),
            "interval": lambda ends, places=None: numbers.span(ends, places and _places(places)),
        }
        self.tests["none"] = lambda value: value is None or isinstance(value, Absent)
        self.tests["defined"] = lambda value: not isinstance(value, Absent)
        self.tests["undefined"] = lambda value: isinstance(value, Absent)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Keys win over attributes, and an unknown one is an error at once."""
        if isinstance(obj, Absent):
            return obj
        if isinstance(obj, Mapping):
            name, spelt = _as_key(argument), _spelt(obj, argument)
            if spelt is not None:
                return Absent(quote(spelt)) if obj[spelt] is None else obj[spelt]
            if name in ("keys", "values", "items"):
                return partial(lambda: list(getattr(obj, name)()))
            if isinstance(obj, Earlier):
                return Absent(name, f"the baseline has no {quote(name)}")
            raise _MissingKey(f"there is no {quote(name)}. {suggest(name, obj, 'names there')}", argument)
        if isinstance(obj, str) and argument == "format":
            return partial(lambda *values: _affordable(obj, "{", values).format(*values))
        if not isinstance(obj, list | tuple | str) or not isinstance(argument, int | slice):
            raise _MissingKey(f"{show(obj)[:40]} has no part {quote(argument)}", argument)
        if isinstance(argument, int) and not -len(obj) <= argument < len(obj):
            raise LookupError(f"there is no item {argument} in a list of {len(obj)}, which counts from 0")
        return Absent(f"item {argument}") if obj[argument] is None else obj[argument]

    def is_safe_callable(self, obj: Any) -> bool:
        return isinstance(obj, partial)  # Only `getitem` makes these.

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            return _format(left, *(right if isinstance(right, tuple) else [right]))
        whole = operator == "**" and isinstance(left, int) and isinstance(right, int)
        if whole and right * math.log10(abs(left) or 1) > limits.POWER_DIGITS:
            raise OverflowError(f"a power is too large, beyond the limit of {limits.POWER_DIGITS} digits")
        for items, times in ((left, right), (right, left)):
            repeats = operator == "*" and isinstance(items, str | list | tuple) and isinstance(times, int)
            if repeats and _size(items) * times > limits.EXPRESSION_RESULT:
                _too_costly()
        return _OPERATORS[operator](left, right)


class _Watching(_Sandbox):
    """Keeps the path of each number and interval that an expression reads, be it through a filter."""

    def __init__(self, results: Mapping[str, Any]) -> None:
        super().__init__()
        self.read: dict[Keys, Any] = {}
        self._paths: dict[int, Keys] = {id(value): (name,) for name, value in results.items()}
        self.filters["items"] = lambda obj: self._all(obj).items()

    def getitem(self, obj: Any, argument: Any) -> Any:
        value = super().getitem(obj, argument)
        if isinstance(value, partial):
            self._all({} if argument in ("keys", "format") else obj)
        elif isinstance(obj, Mapping):
            if (name := _spelt(obj, argument)) is not None:
                self._note(obj, name)
        elif isinstance(obj, list):
            places = range(len(obj))[argument]
            for at in places if isinstance(places, range) else [places]:
                self._note(obj, at)
        return value

    def _all(self, obj: Any) -> Any:
        for name in obj if isinstance(obj, Mapping) else range(len(obj)):
            self._note(obj, name)
        return obj

    def _note(self, obj: Any, name: str | int) -> None:
        if (parent := self._paths.get(id(obj))) is None:
            return
        path, value = (*parent, name), obj[name]
        self.read.pop(parent, None)  # One end of an interval says more than both.
        if isinstance(value, Mapping | list):
            self._paths[id(value)] = path
        if isinstance(value, list) and (len(value) != 2 or isinstance(value[0], Mapping | list | str)):
            self._all(value)  # A filter takes the items without asking the sandbox.
        elif not isinstance(value, Mapping | str):
            self.read[path] = value


def _spelt(obj: Mapping[str, Any], argument: Any) -> str | None:
    """The mapping's key that the argument names, in any letter case. The number 2/3 finds the key "2/3"."""
    if (name := _as_key(argument)) in obj:
        return name
    return next((known for known in obj if key(known) == key(name) or Ratio.if_one(known) == argument), None)


def _as_key(argument: Any) -> str:
    return str(argument).lower() if isinstance(argument, bool) else str(argument)


_SANDBOX = _Sandbox()


def _parse(expression: str) -> nodes.Node:
    return nodes.Output([Parser(_SANDBOX, expression, state="variable").parse_expression()])


def _path(node: nodes.Node) -> str | None:
    """The node as text, if it only walks from a name through fixed keys."""
    match node:
        case nodes.Name(name=name):
            return name
        case nodes.Getattr(node=inner, attr=name) if start := _path(inner):
            return f"{start}.{name}"
        case nodes.Getitem(node=inner, arg=nodes.Const(value=name)) if start := _path(inner):
            return f"{start}[{json.dumps(name, ensure_ascii=False)}]"
        case nodes.Getitem(node=inner, arg=nodes.Neg(node=nodes.Const(value=at))) if start := _path(inner):
            return f"{start}[-{at}]"
    return None


def _paths(node: nodes.Node) -> Iterator[str]:
    if path := _path(node):
        yield path
    else:
        for child in node.iter_child_nodes():
            yield from _paths(child)


def values_read(expression: str, results: Mapping[str, Any]) -> dict[str, Any]:
    """The single results and intervals that a valid expression names, by path. An undefined one is None."""
    values = {}
    for path in _paths(_parse(expression)):
        try:
            value = evaluate(path, results)
        except Undefined:
            value = None
        except SpecError:  # A method, or a branch that the expression does not take.
            continue
        if not isinstance(value, Mapping) and (not isinstance(value, list) or _size(value) <= 3):
            values[path] = value
    return values


def values_reached(expression: str, results: Mapping[str, Any]) -> dict[Keys, Any]:
    """The results that it reads only through a filter or a method, as in `groups.values() | map(...)`."""
    named, reached = _Watching(results), _Watching(results)
    parts = [(named, path) for path in values_read(expression, results)]
    for sandbox, part in (*parts, (reached, expression)):
        with suppress(Undefined, *_FAULTS):
            sandbox.compile_expression(part)(results)
    return {path: value for path, value in reached.read.items() if path not in named.read}


def evaluate(expression: str, results: Mapping[str, Any], remedy: str | None = None) -> Any:
    """Raises Undefined if the value is undefined, and SpecError if the expression is at fault.

    `remedy` is the advice for an unknown name. By default the names are taken to be those of jobs.
    """
    if len(expression) > limits.EXPRESSION_CHARACTERS:
        limit = f"the limit of {limits.EXPRESSION_CHARACTERS:,} characters"
        raise SpecError(f"This expression is longer than {limit}. Split it.")
    try:
        compiled = _SANDBOX.compile_expression(expression, undefined_to_none=False)
        for name in (node.name for node in _parse(expression).find_all(nodes.Name)):
            if name not in results and remedy:
                raise LookupError(f"there is no {quote(name)}. {remedy}")
            if name not in results:
                raise LookupError(f"there is no job {quote(name)}. {suggest(name, results, 'jobs')}")
        value = compiled(results)
        value = list(value) if isinstance(value, Iterator) else value
        if isinstance(value, StrictUndefined | partial | complex):
            raise ValueError("it has no value. Check for an empty list, or an `if` without `else`")
        if _size(value) > limits.EXPRESSION_RESULT or (isinstance(value, int) and value.bit_length() > 2000):
            _too_costly()
    except ZeroDivisionError:
        raise Undefined("it divides by zero") from None
    except TemplateSyntaxError as error:
        problem = f"{quote(expression.strip())} is not a valid expression: {error.message}"
        raise SpecError(f"{problem}. Write numbers such as 0.5, and equality as ==.") from None
    except (*_FAULTS, SyntaxError, MemoryError) as error:
        missing = error.key if isinstance(error, _MissingKey) else None
        raise SpecError(f"In {quote(expression.strip())}, {stopped(str(error))}", found=missing) from None
    if isinstance(value, Absent):
        value.refuse()
    if isinstance(value, float) and math.isnan(value):
        raise Undefined("it is not a number")
    return value


def show(value: Any) -> str:
    """A value as prose shows it."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return numbers.UNDEFINED
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and not isinstance(value, Ratio):
        return numbers.number(value) if math.isinf(value) else f"{value + 0.0:.12g}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {show(item)}" for name, item in value.items())
    return str(value)
