"""The changes that a spec's `figures` makes to a finished chart, whoever drew it."""

import copy
import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.charts import keys, text, theme
from rocreport.charts.authored import vega_lite
from rocreport.charts.theme import Spec

Row = dict[str, Any]


def adjusted(chart: Any, options: Mapping[str, Any]) -> Any:
    """`options` has the keys that the spec gave."""
    spec = _sized(copy.deepcopy(theme.serialise(chart)), options.get("width"), options.get("height"))
    if "title" in options:
        _set_title(spec, options["title"])
    for channel in "xy":
        if options.get(channel):
            _set_axis(spec, channel, options[channel])
    axes = [options.get(channel) or {} for channel in "xy"]
    if options.get("height") or any(each.get("scale") or each.get("domain") for each in axes):
        _set_legend(spec, keys.BOTTOM)  # The corner that was empty may no longer be.
    if "legend" in options and options["legend"] is not True:
        _set_legend(spec, options["legend"] or "none")
    if options.get("vega_lite"):
        try:
            spec = _with_vega_lite(spec, options["vega_lite"])
        except SpecError as mistake:
            raise mistake.under("vega_lite") from None
    return vega_lite.as_chart(spec)


def _sized(spec: Spec, width: int | None, height: int | None) -> Spec:
    given = {name: size for name, size in (("width", width), ("height", height)) if size}
    if not ("mark" in spec or "layer" in spec):
        for view in vega_lite.views(spec):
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
    """Both the key of a built-in chart and Vega-Lite's own legend."""
    legend = {"disable": True} if place == "none" else {"orient": place}
    spec["config"] = vega_lite.merged(spec.get("config", {}), {"legend": legend})
    if "layer" in spec:
        spec["layer"] = [each for each in spec["layer"] if place != "none" or not keys.is_key(each)]
        for layer in filter(keys.is_key, spec["layer"]):
            keys.move(layer, place)


def _along(spec: Spec, channel: str) -> list[Spec]:
    """The views that put data on an axis."""
    encodings = ((view, view.get("encoding", {}).get(channel) or {}) for view in vega_lite.views(spec))
    return [view for view, encoding in encodings if encoding.keys() & {"field", "aggregate", "datum"}]


def _set_axis(spec: Spec, channel: str, options: Mapping[str, Any]) -> None:
    views = _along(spec, channel)
    if all(view["encoding"][channel].get("axis", {}) is None for view in views):
        raise SpecError(f"This chart has no {channel} axis. Remove `{channel}`.", channel)
    if "title" in options:
        room = _plot_size(spec, "width" if channel == "x" else "height") + 30
        for encoding in (view["encoding"][channel] for view in views):
            if encoding.get("axis", {}) is not None:
                title = text.wrap(options["title"], room) if options["title"] else None
                encoding["axis"] = encoding.get("axis", {}) | {"title": title}
    if options.get("scale") or options.get("domain"):
        _set_scale(spec, views, channel, options.get("scale"), options.get("domain"))


def _set_scale(
    spec: Spec, views: list[Spec], channel: str, kind: str | None, domain: list[float] | None
) -> None:
    first = views[0]["encoding"][channel]
    axis, scale = first.get("axis") or {}, first.get("scale") or {}
    if first.get("type") in ("nominal", "ordinal") or axis.get("style") == theme.NAMES:
        raise SpecError(f"The {channel} axis of this chart shows names, so it takes only a `title`.", channel)
    was, kind = scale.get("type", "linear"), kind or scale.get("type", "linear")
    if kind == "log" and domain and min(domain) <= 0:
        raise SpecError(
            "This axis has a log scale, which cannot reach zero. Start `domain` above it.", channel
        )
    if kind == "log" and not domain:
        domain = _log_domain(list(_values(spec, views, channel)), scale.get("domain"), channel)
    for view in views:
        encoding = view["encoding"][channel]
        changes = {"type": kind} | ({"domain": domain, "nice": False} if domain else {})
        encoding["scale"] = {**(encoding.get("scale") or {}), **changes}
        if kind == "log":
            encoding["scale"].pop("zero", None)
        (encoding.get("axis") or {}).pop("values", None)
        _clip(view)
        if kind != was:
            _bend_lines(spec, view, channel)
        if kind == "log" and domain:
            _lift_zeros(view, channel, min(domain) / 1000)


def _rows(spec: Spec, view: Spec) -> list[Row]:
    data = view.get("data") or spec.get("data") or {}
    rows = data.get("values") or spec["datasets"].get(data.get("name"))
    return rows if isinstance(rows, list) else []


def _values(spec: Spec, views: list[Spec], channel: str) -> Iterator[float]:
    for view in views:
        field = view["encoding"][channel].get("field")
        yield from (row[field] for row in _rows(spec, view) if isinstance(row.get(field), int | float))


def _log_domain(values: list[float], old: Any, channel: str) -> list[float] | None:
    """From the power of ten under the least positive value, but over no more than six of them."""
    if min(values, default=0) < 0:
        remedy = "Use `symlog`, or add a `domain` above zero."
        raise SpecError(f"This axis has values below zero, which a log scale cannot show. {remedy}", channel)
    if not (positive := [each for each in values if each > 0]):
        return None
    high = max(old) if isinstance(old, list) else max(positive)
    low = 10.0 ** math.floor(math.log10(max(min(positive), high / 1e6)))
    return [min(low, high / 10), high]


def _clip(view: Spec) -> None:
    for each in vega_lite.views(view):
        if "mark" in each and not keys.is_key(each):
            mark = each["mark"] if isinstance(each["mark"], dict) else {"type": each["mark"]}
            each["mark"] = mark | {"clip": True}


def _lift_zeros(view: Spec, channel: str, floor: float) -> None:
    """A zero has no place on a log scale and would break its whole line, so it goes far beyond the edge."""
    for encoding in filter(None, map(view["encoding"].get, (channel, f"{channel}2"))):
        field = encoding.get("field")
        if isinstance(field, str) and field.isidentifier() and not encoding.keys() & {"aggregate", "bin"}:
            lifted = f"isValid(datum.{field}) ? max(datum.{field}, {floor}) : null"
            view["transform"] = [*view.get("transform", ()), {"calculate": lifted, "as": field}]


def _bend_lines(spec: Spec, view: Spec, channel: str) -> None:
    """A straight stretch, such as the diagonal of chance, is a curve on another scale, and needs points."""
    name = (view.get("data") or {}).get("name", "")
    is_line = isinstance(view.get("mark"), dict) and view["mark"].get("type") == "line"
    # Rows that an explorer replaces have names of their own, and must keep their number.
    if not (is_line and theme.is_fixed_data(name)) or "interpolate" in view["mark"]:
        return
    rows = spec["datasets"][name]
    bent = rows[:1]
    for a, b in pairwise(rows):
        ends = [row.get(each) for row in (a, b) for each in "xy"]
        same_series = all(a[each] == b.get(each) for each in a.keys() - {"x", "y"})
        if same_series and None not in ends and a["x"] != b["x"] and a["y"] != b["y"]:
            bent += [
                a | {each: float(f"{a[each] + share * (b[each] - a[each]):.6g}") for each in "xy"}
                for share in _shares(a[channel], b[channel])
            ]
        bent.append(b)
    spec["datasets"][name] = bent


def _shares(start: float, end: float) -> list[float]:
    """How far along a stretch to put points, so that they lie evenly on a log scale."""
    low, high = sorted((abs(start), abs(end)))
    if start * end < 0:
        return [each / 40 for each in range(1, 40)]
    low = max(low, high * 1e-6)
    points = np.geomspace(low, high, 2 + int(10 * math.log10(high / low)))[1:-1] * np.sign(start + end)
    return sorted(((points - start) / (end - start)).tolist())


def _give_way(spec: Spec, config: Any) -> None:
    """In Vega-Lite an axis's own settings beat the config, but the spec's word is to be the last."""
    for channel in "xy" if isinstance(config, dict) else "":
        parts = (config.get(name) for name in ("axis", f"axis{channel.upper()}"))
        configured = [key for part in parts if isinstance(part, dict) for key in part]
        for view in _along(spec, channel):
            for key in configured:
                (view["encoding"][channel].get("axis") or {}).pop(key, None)


def _with_vega_lite(spec: Spec, given: Spec) -> Spec:
    """In a layered chart, `encoding` reaches each layer that uses the channel, and `layer` adds layers."""
    vega_lite.refuse_loading(given)
    _give_way(spec, given.get("config"))
    if "layer" not in spec:
        whole: Spec = vega_lite.merged(spec, given)
        vega_lite.check(whole | {"datasets": given.get("datasets", {})})  # The rows would take long.
        return whole
    vega_lite.check({"layer": [], **given})
    for channel, changes in given.get("encoding", {}).items():
        if not (using := [each["encoding"] for each in spec["layer"] if channel in each.get("encoding", {})]):
            remedy = "Remove it, or draw with it in a `layer` of your own."
            raise SpecError(f"No layer of this chart uses `{channel}`. {remedy}", "encoding", channel)
        for encoding in using:
            encoding[channel] = vega_lite.merged(encoding[channel], changes)
    rest = {name: each for name, each in given.items() if name not in ("encoding", "layer")}
    # A layer without data, such as a rule at a constant, is drawn once for each row, so it needs one.
    data: Spec = {} if "data" in spec else {"data": {"values": [{}]}}
    added = [data | layer for layer in given.get("layer", ())]
    return {**vega_lite.merged(spec, rest), "layer": [*spec["layer"], *added]}
