"""The changes that a spec's `figures` makes to a finished chart, whoever drew it."""

import copy
from collections.abc import Mapping
from typing import Any

from rocreport.base.errors import SpecError
from rocreport.charts import text, theme
from rocreport.charts.authored import checks
from rocreport.charts.authored.scales import Data, definitions, set_scale
from rocreport.charts.axis import with_scale
from rocreport.charts.theme import Spec, views
from rocreport.charts.vega_lite import as_altair, detach, merged


def adjusted(chart: Any, options: Mapping[str, Any]) -> Any:
    """The chart with a figure's `options` applied. They hold only the keys that the spec gave."""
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


def _set_title(spec: Spec, title: str | None) -> None:
    old = spec.pop("title", None)
    if title:
        lines = theme.title_lines(title, theme.plot_size(spec, "width"))
        spec["title"] = (old if isinstance(old, dict) else {}) | {"text": lines}


def _set_legend(spec: Spec, place: str) -> None:
    for view in views(spec):
        for channel, encoding in view.get("encoding", {}).items():
            if channel not in theme.WITH_LEGENDS or "field" not in encoding:
                continue
            if (legend := encoding.get("legend", {})) is not None:
                encoding["legend"] = None if place == "none" else legend | {"orient": place}


def _set_axis(spec: Spec, data: Data, channel: str, options: Mapping[str, Any]) -> None:
    drawn = [encoding for encoding in definitions(spec, channel) if encoding.get("axis", {}) is not None]
    if not drawn:
        raise SpecError(f"This chart has no {channel} axis. Remove `{channel}`.", channel)
    if options.get("scale") or options.get("domain"):
        set_scale(spec, data, channel, options.get("scale"), options.get("domain"))
    room = theme.plot_size(spec, "width" if channel == "x" else "height") + 30
    for encoding in drawn:
        if "title" in options:
            title = text.wrap(options["title"], room) if options["title"] else None
            encoding["axis"] = encoding.get("axis", {}) | {"title": title}
        elif options.get("scale") and isinstance(old := encoding.get("axis", {}).get("title"), list):
            encoding["axis"]["title"] = text.wrap(with_scale(text.unwrap(old), options["scale"]), room)


def _give_way(spec: Spec, config: Any) -> None:
    """Removes the axis settings that the author's `config` also has, since Vega-Lite would prefer them."""
    for channel in "xy" if isinstance(config, dict) else "":
        parts = (config.get(name) for name in ("axis", f"axis{channel.upper()}"))
        configured = [key for part in parts if isinstance(part, dict) for key in part]
        for encoding in definitions(spec, channel):
            for key in configured:
                (encoding.get("axis") or {}).pop(key, None)


def _with_vega_lite(spec: Spec, given: Spec) -> Spec:
    """In a layered chart, `encoding` reaches each layer that uses the channel, and `layer` adds layers."""
    checks.refuse_loading(given)
    _give_way(spec, given.get("config"))
    if "layer" not in spec:
        whole: Spec = merged(spec, given)
        checks.check(whole | {"datasets": given.get("datasets", {})})  # Validating the rows is slow.
        return whole
    checks.check({"layer": [], **given})
    shared = spec.get("encoding", {})
    for channel, changes in given.get("encoding", {}).items():
        using = [layer["encoding"] for layer in spec["layer"] if channel in layer.get("encoding", {})]
        if not using:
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
    """Merges changes into one layer's channel.

    A layer without a legend gains none, and the channels that share a legend keep sharing it.
    """
    if changes and "legend" in changes:
        field = encoding[channel].get("field")
        for name in encoding.keys() & theme.WITH_LEGENDS:
            if encoding[name].get("field") == field and encoding[name].get("legend", {}) is not None:
                encoding[name] = merged(encoding[name], {"legend": changes["legend"]})
        changes = {key: value for key, value in changes.items() if key != "legend"}
    encoding[channel] = merged(encoding[channel], changes)
