"""The classes that a spec states, read into distributions and put into words."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from rocreport.base import limits
from rocreport.base.errors import SpecError, raise_all
from rocreport.base.names import listing, plural, quote, quoted, suggest
from rocreport.base.numbers import exact, number
from rocreport.sources.options.model import ClassOptions, PartOptions
from rocreport.stats.arrays import Floats
from rocreport.theory.bell import Bell, Singular, whiten
from rocreport.theory.distributions import Bars, Density, Normal

_NORMAL = ("normal", "norm", "gaussian")
# Textbooks' names for what scipy.stats abbreviates.
_FAMILIES = {"binomial": "binom", "geometric": "geom", "exponential": "expon"}


def read_classes(classes: dict[str, ClassOptions]) -> tuple[list[Density | Bell], list[str]]:
    """Each class's distribution, and its description."""
    distributions, descriptions, mistakes = [], [], []
    for name, given in classes.items():
        try:
            distribution, description = _read(given, f"the class {quote(name)}")
            distributions.append(distribution)
            descriptions.append(description)
        except SpecError as mistake:
            mistakes.append(mistake.under("classes", name))
    raise_all(mistakes)
    (first, expected), *others = zip(classes, map(_shape, distributions), strict=True)
    for name, shape in others:
        if shape != expected:
            problem = f"The class {quote(name)} {shape}, but {quote(first)} {expected}"
            raise SpecError(f"{problem}. All classes must describe the same measurement.", "classes", name)
    return distributions, descriptions


def _shape(distribution: Density | Bell) -> str:
    if isinstance(distribution, Bell):
        return f"has a mean of {len(distribution.mean)} numbers"
    return "takes whole numbers only" if distribution.discrete else "is continuous in one dimension"


def _read(given: ClassOptions, whose: str) -> tuple[Density | Bell, str]:
    family = (given.distribution or "normal").lower()
    if given.mixture is not None:
        _only(given, ("mixture",), "is a mixture", whose)
        return _mixture(given.mixture, whose)
    if isinstance(given.mean, list) or given.covariance is not None:
        allowed = ("mean", "covariance", "distribution") if family in _NORMAL else ("mean", "covariance")
        if not isinstance(given.mean, list) or given.covariance is None:
            remedy = "Give both, as in `mean: [0, 1], covariance: [[1, 0], [0, 1]]`, or one number and `sd`."
            raise SpecError(f"A list as `mean` and a `covariance` go together, but {whose} has one. {remedy}")
        _only(given, allowed, "is a multivariate normal", whose)
        bell = _bell(given.mean, given.covariance, whose)
        return bell, describe_bell(bell, 15)
    standard = family == "norm" and given.mean is None and given.sd is None
    if family in _NORMAL and not given.params and not standard:
        if given.mean is None or given.sd is None:
            raise SpecError("A normal class needs both `mean` and `sd`. Add them, or give a `distribution`.")
        normal = _normal(given.mean, given.sd, "sd")
        return Density((normal,)), describe_normal(normal, 15)
    if given.mean is not None or given.sd is not None:
        problem = "`mean` and `sd` are for a normal class without `params`"
        raise SpecError(f"{problem}. Use `params: {{loc, scale}}`.")
    return _of_scipy("norm" if family in _NORMAL else _FAMILIES.get(family, family), given.params)


def _only(given: ClassOptions, allowed: Sequence[str], what: str, whose: str) -> None:
    """Refuses any option but those `allowed` and `prior`."""
    for name, value in given:
        if name not in (*allowed, "prior") and value not in (None, {}):
            raise SpecError(f"`{name}` has no use here, since {whose} {what}. Remove it.", name)


def _normal(mean: float, sd: float, *at: str | int) -> Normal:
    if sd < 1e-12 * abs(mean):
        raise SpecError("This sd is lost in the rounding of its mean. Shift the values towards 0.", *at)
    return Normal(mean, sd)


def _mixture(parts: list[PartOptions], whose: str) -> tuple[Density, str]:
    normals = [_normal(part.mean, part.sd, "mixture", at, "sd") for at, part in enumerate(parts)]
    given = [part.weight for part in parts if part.weight is not None]
    if 0 < len(given) < len(parts):
        at = [part.weight for part in parts].index(None)
        problem = f"A part of {whose} has no weight"
        raise SpecError(f"{problem}. Give one to every part, or to none.", "mixture", at)
    weights = normalised(given or [1 / len(parts)] * len(parts), "mixture", "weight", f" of {whose}")
    spelt = (
        f"{number(weight)} × N({exact(normal.mean)}, {exact(normal.sd)}²)"
        for normal, weight in zip(normals, weights, strict=True)
    )
    return Density(tuple(normals), tuple(weights)), f"the mixture {' + '.join(spelt)}"


def _bell(mean: list[float], rows: list[list[float]], whose: str) -> Bell:
    size, subject = len(mean), f"The covariance of {whose}"
    if len(rows) != size or any(len(row) != size for row in rows):
        remedy = f"Give {size} rows of {plural(size, 'number')}."
        raise SpecError(f"{subject} does not fit its mean of {size} numbers. {remedy}", "covariance")
    matrix = np.array(rows, float)
    for row, column in np.argwhere(~np.isclose(matrix, matrix.T, rtol=1e-9, atol=0)).tolist():
        one = f"row {row + 1}, column {column + 1} is {exact(rows[row][column])}"
        other = f"row {column + 1}, column {row + 1} is {exact(rows[column][row])}"
        problem = f"{subject} is not symmetric: {one}, but {other}"
        raise SpecError(f"{problem}. Make the two equal.", "covariance", row)
    try:
        whiten(matrix)
    except Singular:
        need = "The variances on its diagonal must be above 0, and no correlation may reach 1 or −1"
        if size > 2:
            need += ", nor contradict the others"
        raise SpecError(f"{subject} is not positive definite. {need}.", "covariance") from None
    bell = Bell(np.array(mean, float), (matrix + matrix.T) / 2)
    if (bell.sd < np.maximum(1e-12 * np.abs(bell.mean), 1e-50)).any():
        raise SpecError(f"{subject} is lost in rounding. Shift or rescale the values.", "covariance")
    return bell


def _of_scipy(family: str, params: dict[str, float]) -> tuple[Density, str]:
    from scipy import stats  # Slow to import, and only other families need it.

    kinds = (stats.rv_continuous, stats.rv_discrete)
    if not isinstance(maker := getattr(stats, family, None), kinds):
        known = [name for name in dir(stats) if isinstance(getattr(stats, name), kinds)]
        problem = f"scipy.stats has no family {quote(family)} of one variable"
        raise SpecError(f"{problem}. {suggest(family, known, 'families')}", "distribution")
    discrete = isinstance(maker, stats.rv_discrete)
    _check_params(family, maker.shapes or "", params, discrete)
    spelt = listing(f"{name} = {exact(value)}" for name, value in params.items())
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        part = _discrete(maker, params) if discrete else _continuous(maker(**params))
    if part is None:
        extreme = f"spreads over more than {limits.WHOLE_NUMBERS:,} numbers" if discrete else "is too extreme"
        problem = f"{family} is not defined, or {extreme}, for {spelt}"
        raise SpecError(f"{problem}. See scipy.stats.{family}.", "params")
    if family == "norm":
        part = _normal(params.get("loc", 0.0), params.get("scale", 1.0), "params")
    return Density((part,)), f"{family} with {spelt}" if spelt else family


def _check_params(family: str, shapes: str, params: dict[str, float], discrete: bool) -> None:
    needed = shapes.replace(",", " ").split()
    known = [*needed, "loc"] if discrete else [*needed, "loc", "scale"]
    takes = f"{family} takes {listing(known)}"
    for name in params:
        if name not in known:
            raise SpecError(f"{quote(name)} is not a parameter: {takes}.", "params", name)
    if absent := [name for name in needed if name not in params]:
        raise SpecError(f"`params` lacks {listing(absent)}: {takes}.", "params")
    if discrete and params.get("loc", 0) % 1:
        raise SpecError(f"{family} takes whole numbers only. Make `loc` one.", "params", "loc")


def _continuous(frozen: Any) -> Any:
    """The frozen distribution, or None if its parameters are invalid or too extreme."""
    low, high = frozen.ppf([0.001, 0.999])
    return frozen if -1e150 < low < high < 1e150 else None


def _discrete(maker: Any, params: dict[str, float]) -> Bars | None:
    whole = {name: int(value) for name, value in params.items() if value % 1 == 0 and abs(value) < 1e15}
    try:
        return Bars.of(maker(**params | whole))
    except (TypeError, ValueError, ArithmeticError, MemoryError):  # How SciPy refuses varies by family.
        return None


def class_priors(classes: dict[str, ClassOptions]) -> list[float]:
    priors = [given.prior for given in classes.values() if given.prior is not None]
    if not priors:
        return [1 / len(classes)] * len(classes)
    if absent := [name for name, given in classes.items() if given.prior is None]:
        problem = f"{quoted(absent)} has no prior"
        raise SpecError(f"{problem}. Give one to every class, or to none.", "classes", absent[0])
    return normalised(priors, "classes")


def describe_normal(normal: Normal, digits: int) -> str:
    return f"normal with mean {number(normal.mean, digits)} and sd {number(normal.sd, digits)}"


def describe_bell(bell: Bell, digits: int) -> str:
    def spelt(values: Floats) -> str:
        return f"({', '.join(number(value, digits) for value in values.tolist())})"

    if len(bell.mean) > 3:
        return f"normal in {len(bell.mean)} dimensions"
    rows = ", ".join(map(spelt, bell.covariance))
    return f"normal with mean {spelt(bell.mean)} and covariance ({rows})"


def normalised(shares: Sequence[float], at: str, noun: str = "prior", whose: str = "") -> list[float]:
    """Shares that sum to 1 within rounding, scaled to do so exactly. Others are refused."""
    if abs((whole := math.fsum(shares)) - 1) > 2e-6:
        raise SpecError(f"The {noun}s{whose} sum to {number(whole, 7)}. Make them sum to 1.", at)
    if min(shares) < 1e-15:
        raise SpecError(f"A {noun}{whose} is below 1e-15. Raise it, or remove what it belongs to.", at)
    return [share / whole for share in shares]
