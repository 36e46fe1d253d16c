"""Another `scale` or `domain` for an axis of a finished chart. A domain is in the units of its labels."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import ndtr

from rocreport.base.errors import SpecError
from rocreport.charts import theme
from rocreport.charts.axis import AS_POWERS, UNSIGNED, deviate_ends, deviate_ticks, log_ticks
from rocreport.charts.theme import Spec, views
from rocreport.charts.vega_lite import records

Data = Mapping[str, Any]
Domain = list[float] | None


def _along(spec: Spec, channel: str) -> list[Spec]:
    """The views that put data on an axis."""
    encodings = ((view, view.get("encoding", {}).get(channel) or {}) for view in views(spec))
    return [view for view, encoding in encodings if encoding.keys() & {"field", "aggregate", "datum"}]


def definitions(spec: Spec, channel: str) -> list[Spec]:
    """The encodings that describe an axis: the one that all layers share, or else each view's own."""
    if shared := spec.get("encoding", {}).get(channel):
        return [shared]
    return [view["encoding"][channel] for view in _along(spec, channel)]


def set_scale(spec: Spec, data: Data, channel: str, kind: str | None, domain: Domain) -> None:
    first = definitions(spec, channel)[0]
    axis, scale = first.get("axis") or {}, first.get("scale") or {}
    is_nominal = first.get("type") in ("nominal", "ordinal") or scale.get("type") == "band"
    if is_nominal or axis.get("style") == theme.NAMES:
        raise SpecError(f"The {channel} axis of this chart shows names, so it takes only a `title`.", channel)
    was, old = scale.get("type", "linear"), scale.get("domain")
    if axis.get("style") == theme.DEVIATES:
        if not kind:
            return _set_error_rates(spec, channel, domain or [])
        was, old = "normal", [float(f"{ndtr(scale['domain'][0]):.0e}"), 1]
        _undo_deviates(spec, channel)
    elif axis.get("labelExpr") == AS_POWERS:
        if kind in (None, "log"):
            return _set_powers(spec, channel, domain)
        was, old = "log", [0, 10.0 ** min(scale["domain"][1], 300)]
        _undo_powers(spec, channel)
    elif axis.get("labelExpr") == UNSIGNED:
        domain = _mirrored(kind, domain, channel)
    kind = kind or was
    if not domain and was in ("log", "normal") and isinstance(old, list):
        domain = old if kind == "log" else [0, max(old)]
    elif not domain and kind == "log":
        domain = _log_domain(list(_values(spec, data, channel)), old, channel)
    _apply(spec, channel, kind, domain)
    for view in _along(spec, channel):
        if kind != was:
            _bend_lines(view, data, channel)
        if kind == "log" and domain:
            _lift_zeros(view, channel, min(domain) / 1000)


def _apply(spec: Spec, channel: str, kind: str, domain: Domain) -> None:
    """Sets the scale and its ticks, and cuts off what lies beyond it."""
    if kind == "log":
        _refuse_zero(domain, channel)
    for encoding in definitions(spec, channel):
        kept = {key: value for key, value in (encoding.get("scale") or {}).items() if key != "clamp"}
        encoding["scale"] = kept | {"type": kind} | ({"domain": domain, "nice": False} if domain else {})
        if kind == "log":
            encoding["scale"].pop("zero", None)
        axis = encoding.get("axis") or {}
        if "indexof(" in axis.get("labelExpr", ""):  # Only the stated ticks have labels.
            continue
        axis.pop("values", None)
        if axis and kind == "log" and domain and (ticks := log_ticks(min(domain), max(domain)))[2:]:
            axis |= {"values": ticks, "tickCount": 10}
    for view in _along(spec, channel):
        is_fitted = _set_ends(view, channel, domain)
        # A layer that fits itself to the x axis and has no y, such as labels above the plot, is not clipped.
        if not is_fitted or "y" in view["encoding"]:
            _clip(view)


def _set_ends(view: Spec, channel: str, domain: Domain) -> bool:
    """Writes the domain into a layer that uses `layers.with_ends`, and returns whether it is one."""
    names = f"{channel}_axis_low", f"{channel}_axis_high"
    steps = [step for step in view.get("transform", ()) if step.get("as") in names]
    for step in steps if domain else ():
        step["calculate"] = repr(sorted(domain or ())[names.index(step["as"])])
    return bool(steps)


def _refuse_zero(domain: Domain, channel: str) -> None:
    if domain and min(domain) <= 0:
        problem = "This axis has a log scale, which cannot reach zero"
        raise SpecError(f"{problem}. Start `domain` above it.", channel)


def _set_error_rates(spec: Spec, channel: str, rates: list[float]) -> None:
    """A DET axis holds normal deviates, and is labelled with rates."""
    if not 0 < min(rates) < max(rates) < 1:
        problem = "This axis shows error rates on the normal scale, which cannot reach 0 or 1"
        remedy = "Give `domain` two rates between them, such as [0.001, 0.4] for 0.1% to 40%."
        raise SpecError(f"{problem}. {remedy}", channel)
    _apply(spec, channel, "linear", deviate_ends(rates))
    definitions(spec, channel)[0]["axis"] |= deviate_ticks(min(rates), max(rates))
    for view in _along(spec, channel):
        _set_ends(view, channel, rates)


def _undo_deviates(spec: Spec, channel: str) -> None:
    """Turns a DET axis and its layers back from normal deviates to rates."""
    axis = definitions(spec, channel)[0]["axis"]
    axis["labelExpr"] = "format(datum.value * 100, '~f') + '%'"
    del axis["style"]
    for view in _along(spec, channel):
        fields = [view["encoding"].get(name, {}).get("field") for name in (channel, f"{channel}2")]
        for step in view.get("transform", ()):
            if step.get("as") in fields:
                step["calculate"] = re.sub("^quantileNormal", "", step["calculate"])


def _set_powers(spec: Spec, channel: str, domain: Domain) -> None:
    """Sets the domain of an axis that holds powers of ten, for values that are too small for a float."""
    _refuse_zero(domain, channel)
    _apply(spec, channel, "linear", domain and list(map(math.log10, domain)))


def _undo_powers(spec: Spec, channel: str) -> None:
    """Turns an axis of powers of ten, and its layers, back to the values themselves."""
    axis = definitions(spec, channel)[0]["axis"]
    axis["format"] = ".3~g"
    del axis["labelExpr"], axis["tickMinStep"]
    for view in _along(spec, channel):
        _recalculate(view, channel, "pow(10, {})")


def _mirrored(kind: str | None, domain: Domain, channel: str) -> Domain:
    """The domain for a mirrored axis, on which heights rise from the middle in both directions."""
    problem = "This axis starts from zero in its middle, with one class on each side"
    if kind == "log":
        raise SpecError(f"{problem}, and a log scale cannot reach zero. Use `sqrt`.", channel)
    if domain and (min(domain) > 0 or domain[0] > domain[1]):
        raise SpecError(f"{problem}. Write `domain: [0, {max(domain):g}]`.", channel)
    return [-domain[1], domain[1]] if domain and domain[0] == 0 else domain


def _values(spec: Spec, data: Data, channel: str) -> Iterator[float]:
    for view in _along(spec, channel):
        field, source = view["encoding"][channel].get("field"), view.get("data") or spec.get("data") or {}
        name = source.get("name", "")
        given = spec.get("datasets", {}).get(name, source.get("values"))
        rows = records(data[name]) if name in data else given
        if isinstance(rows, list):
            yield from (row[field] for row in rows if isinstance(row.get(field), int | float))


def _log_domain(values: list[float], old: Any, channel: str) -> Domain:
    """From the power of ten under the least positive value, but over no more than six of them."""
    if min(values, default=0) < 0:
        remedy = "Use `symlog`, or add a `domain` above zero."
        raise SpecError(f"This axis has values below zero, which a log scale cannot show. {remedy}", channel)
    if not (positive := [value for value in values if value > 0]):
        return None
    high = max(old) if isinstance(old, list) else max(positive)
    low = 10.0 ** math.floor(math.log10(max(min(positive), high / 1e6)))
    return [min(low, high / 10), high]


def _clip(outer: Spec) -> None:
    for view in views(outer):
        if mark := view.get("mark"):
            view["mark"] = (mark if isinstance(mark, dict) else {"type": mark}) | {"clip": True}


def _lift_zeros(view: Spec, channel: str, floor: float) -> None:
    """A zero has no place on a log scale and would break its whole line, so it goes far beyond the edge."""
    _recalculate(view, channel, f"max({{}}, {floor})")


def _recalculate(view: Spec, channel: str, formula: str) -> None:
    for encoding in filter(None, map(view["encoding"].get, (channel, f"{channel}2"))):
        field = encoding.get("field")
        if isinstance(field, str) and field.isidentifier() and not encoding.keys() & {"aggregate", "bin"}:
            value = f"isValid(datum.{field}) ? {formula.format(f'datum.{field}')} : null"
            view["transform"] = [*view.get("transform", ()), {"calculate": value, "as": field}]


def _bend_lines(view: Spec, data: Data, channel: str) -> None:
    """Adds points along straight segments, such as the diagonal of chance, which another scale bends."""
    name, mark = (view.get("data") or {}).get("name", ""), view.get("mark", {})
    # Rows that an explorer replaces must keep their number.
    if mark.get("type") != "line" or "interpolate" in mark or not name.startswith(theme.FIXED_DATA):
        return
    channels = "x", "y", channel, "color", "detail"
    x, y, along, *series = (view["encoding"].get(key, {}).get("field") for key in channels)
    bent = (rows := records(data[name]))[:1]
    for a, b in pairwise(rows):
        are_numbers = all(isinstance(row.get(field), int | float) for row in (a, b) for field in (x, y))
        if are_numbers and a[x] != b[x] and a[y] != b[y] and all(a.get(key) == b.get(key) for key in series):
            bent += [
                a | {field: float(f"{a[field] + share * (b[field] - a[field]):.6g}") for field in (x, y)}
                for share in _shares(a[along], b[along])
            ]
        bent.append(b)
    view["data"] = {"values": bent}


def _shares(start: float, end: float) -> list[float]:
    """How far along a stretch to put points, so that they lie evenly on a log scale."""
    low, high = sorted((abs(start), abs(end)))
    if start * end < 0:
        return [step / 40 for step in range(1, 40)]
    low = max(low, high * 1e-6)
    points = np.geomspace(low, high, 2 + int(10 * math.log10(high / low)))[1:-1] * np.sign(start + end)
    return sorted(((points - start) / (end - start)).tolist())
