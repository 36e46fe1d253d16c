"""The changes that a spec's `figures` makes to a finished chart, whoever drew it."""

import copy
import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.charts import text, theme
from rocreport.charts.authored import checks
from rocreport.charts.theme import Spec, views
from rocreport.charts.vega_lite import as_altair, detach, merged, records

Data = Mapping[str, Any]
_WITH_LEGENDS = ("color", "fill", "stroke", "strokeDash", "shape", "size", "opacity")


def adjusted(chart: Any, options: Mapping[str, Any]) -> Any:
    """`options` has the keys that the spec gave."""
    spec, data = detach(chart)
    spec = _sized(copy.deepcopy(spec), options.get("width"), options.get("height"))
    if "title" in options:
        _set_title(spec, options["title"])
    for channel in "xy":
        if options.get(channel):
            _set_axis(spec, data, channel, options[channel])
    if "legend" in options and options["legend"] is not True:
        _set_legend(spec, options["legend"] or "none")
    if options.get("vega_lite"):
        try:
            spec = _with_vega_lite(spec, options["vega_lite"])
        except SpecError as mistake:
            raise mistake.under("vega_lite") from None
    return as_altair(spec, data)


def _sized(spec: Spec, width: int | None, height: int | None) -> Spec:
    given = {name: size for name, size in (("width", width), ("height", height)) if size}
    if not ("mark" in spec or "layer" in spec):
        for view in views(spec):
            view.update(given if "mark" in view or "layer" in view else {})
        return spec
    return (theme.resized(spec, width) if width else spec) | given


def _plot_size(spec: Spec, side: str) -> float:
    return size if isinstance(size := spec.get(side), int | float) else theme.PANEL


def _set_title(spec: Spec, title: str | None) -> None:
    old = spec.pop("title", None)
    if title:
        lines = theme.title_lines(title, _plot_size(spec, "width"))
        spec["title"] = (old if isinstance(old, dict) else {}) | {"text": lines}


def _set_legend(spec: Spec, place: str) -> None:
    for view in views(spec):
        for channel, encoding in view.get("encoding", {}).items():
            if channel in _WITH_LEGENDS and "field" in encoding and encoding.get("legend", {}) is not None:
                own = encoding.get("legend", {})
                encoding["legend"] = None if place == "none" else own | {"orient": place}


def _along(spec: Spec, channel: str) -> list[Spec]:
    """The views that put data on an axis."""
    encodings = ((view, view.get("encoding", {}).get(channel) or {}) for view in views(spec))
    return [view for view, encoding in encodings if encoding.keys() & {"field", "aggregate", "datum"}]


def _definitions(spec: Spec, channel: str) -> list[Spec]:
    """The encodings that describe an axis: the one that all layers share, or else each view's own."""
    if shared := spec.get("encoding", {}).get(channel):
        return [shared]
    return [view["encoding"][channel] for view in _along(spec, channel)]


def _set_axis(spec: Spec, data: Data, channel: str, options: Mapping[str, Any]) -> None:
    if not (drawn := [own for own in _definitions(spec, channel) if own.get("axis", {}) is not None]):
        raise SpecError(f"This chart has no {channel} axis. Remove `{channel}`.", channel)
    if "title" in options:
        room = _plot_size(spec, "width" if channel == "x" else "height") + 30
        title = text.wrap(options["title"], room) if options["title"] else None
        for encoding in drawn:
            encoding["axis"] = encoding.get("axis", {}) | {"title": title}
    if options.get("scale") or options.get("domain"):
        _set_scale(spec, data, channel, options.get("scale"), options.get("domain"))


def _set_scale(spec: Spec, data: Data, channel: str, kind: str | None, domain: list[float] | None) -> None:
    first = _definitions(spec, channel)[0]
    axis, scale = first.get("axis") or {}, first.get("scale") or {}
    is_nominal = first.get("type") in ("nominal", "ordinal") or scale.get("type") == "band"
    if is_nominal or axis.get("style") == theme.NAMES:
        raise SpecError(f"The {channel} axis of this chart shows names, so it takes only a `title`.", channel)
    was, kind = scale.get("type", "linear"), kind or scale.get("type", "linear")
    if kind == "log" and domain and min(domain) <= 0:
        problem = "This axis has a log scale, which cannot reach zero"
        raise SpecError(f"{problem}. Start `domain` above it.", channel)
    if kind == "log" and not domain:
        domain = _log_domain(list(_values(spec, data, channel)), scale.get("domain"), channel)
    for encoding in _definitions(spec, channel):
        kept = {key: value for key, value in (encoding.get("scale") or {}).items() if key != "clamp"}
        encoding["scale"] = kept | {"type": kind} | ({"domain": domain, "nice": False} if domain else {})
        if kind == "log":
            encoding["scale"].pop("zero", None)
        (encoding.get("axis") or {}).pop("values", None)
    for view in _along(spec, channel):
        _clip(view)
        if kind != was:
            _bend_lines(view, data, channel)
        if kind == "log" and domain:
            _lift_zeros(view, channel, min(domain) / 1000)


def _values(spec: Spec, data: Data, channel: str) -> Iterator[float]:
    for view in _along(spec, channel):
        field, source = view["encoding"][channel].get("field"), view.get("data") or spec.get("data") or {}
        name = source.get("name", "")
        given = spec.get("datasets", {}).get(name, source.get("values"))
        rows = records(data[name]) if name in data else given
        if isinstance(rows, list):
            yield from (row[field] for row in rows if isinstance(row.get(field), int | float))


def _log_domain(values: list[float], old: Any, channel: str) -> list[float] | None:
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
    for encoding in filter(None, map(view["encoding"].get, (channel, f"{channel}2"))):
        field = encoding.get("field")
        if isinstance(field, str) and field.isidentifier() and not encoding.keys() & {"aggregate", "bin"}:
            lifted = f"isValid(datum.{field}) ? max(datum.{field}, {floor}) : null"
            view["transform"] = [*view.get("transform", ()), {"calculate": lifted, "as": field}]


def _bend_lines(view: Spec, data: Data, channel: str) -> None:
    """A straight stretch, such as the diagonal of chance, is a curve on another scale, and needs points."""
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


def _give_way(spec: Spec, config: Any) -> None:
    """In Vega-Lite an axis's own settings beat the config, but the spec's word is to be the last."""
    for channel in "xy" if isinstance(config, dict) else "":
        parts = (config.get(name) for name in ("axis", f"axis{channel.upper()}"))
        configured = [key for part in parts if isinstance(part, dict) for key in part]
        for encoding in _definitions(spec, channel):
            for key in configured:
                (encoding.get("axis") or {}).pop(key, None)


def _with_vega_lite(spec: Spec, given: Spec) -> Spec:
    """In a layered chart, `encoding` reaches each layer that uses the channel, and `layer` adds layers."""
    checks.refuse_loading(given)
    _give_way(spec, given.get("config"))
    if "layer" not in spec:
        whole: Spec = merged(spec, given)
        checks.check(whole | {"datasets": given.get("datasets", {})})  # The rows would take long.
        return whole
    checks.check({"layer": [], **given})
    shared = spec.get("encoding", {})
    for channel, changes in given.get("encoding", {}).items():
        if not (
            using := [layer["encoding"] for layer in spec["layer"] if channel in layer.get("encoding", {})]
        ):
            remedy = "Remove it, or draw with it in a `layer` of your own."
            raise SpecError(f"No layer of this chart uses `{channel}`. {remedy}", "encoding", channel)
        if channel in shared and changes:
            common = {key: value for key, value in changes.items() if key in ("axis", "scale")}
            shared[channel] = merged(shared[channel], common)
            changes = {key: value for key, value in changes.items() if key not in common}
        for encoding in using:
            _change(encoding, channel, changes)
    rest = {name: value for name, value in given.items() if name not in ("encoding", "layer")}
    return {**merged(spec, rest), "layer": [*spec["layer"], *given.get("layer", ())]}


def _change(encoding: Spec, channel: str, changes: Any) -> None:
    """A layer without a legend gains none, and the channels that share one keep sharing it."""
    if changes and "legend" in changes:
        field = encoding[channel].get("field")
        for name in encoding.keys() & _WITH_LEGENDS:
            if encoding[name].get("field") == field and encoding[name].get("legend", {}) is not None:
                encoding[name] = merged(encoding[name], {"legend": changes["legend"]})
        changes = {key: value for key, value in changes.items() if key != "legend"}
    encoding[channel] = merged(encoding[channel], changes)
