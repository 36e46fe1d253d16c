"""One colour for each class, score and group, the same throughout a report."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rocreport.base.names import key

# Charts hold these literal colours, so that exports need nothing else. A dark page swaps them by CSS.
INK, MUTED, FAINT, GRID, PAPER = "#1c2430", "#566173", "#98a2b1", "#e7eaef", "#ffffff"
ACCENT = "#175fae"
NEUTRALS = (INK, MUTED, FAINT)
_DARK_NEUTRALS = {
    INK: "#e6eaf0", MUTED: "#a6b0bf", FAINT: "#6b7686", GRID: "#2c333f", PAPER: "#161b22", ACCENT: "#7db8f5",
    "black": "#e6eaf0",  # Vega-Lite's own, as in a box plot's whiskers.
}  # fmt: skip

# Light and dark forms. Classes follow Okabe and Ito, scores Paul Tol: both are safe for colour-blind readers.
_CLASSES = {
    "#d55e00": "#f5873a", "#0072b2": "#56b4e9", "#009e73": "#2fc99e", "#cc79a7": "#e29cc3",
    "#c99700": "#ecc94b", "#4aa8dd": "#a5d8f5", "#5d4037": "#c2a79e", "#6f6f6f": "#bdbdbd",
}  # fmt: skip
_SCORES = {
    "#44309c": "#a99cf5", "#1f9a8a": "#5fd3c2", "#cc5566": "#f08c9a", "#a08c1a": "#ddcc77",
    "#882255": "#d672a8", "#3f9bd0": "#88ccee", "#117733": "#57bd7b", "#e07b39": "#f5a873",
    "#5c6670": "#b4bec8", "#a35fd0": "#cfa3ee", "#7b4a2d": "#c99f83", "#85b822": "#b9e265",
}  # fmt: skip
_GROUPS = {
    "#aa4499": "#dd8fd0", "#6b8e23": "#a9cc5e", "#33506e": "#9db8d6", "#b9770e": "#f0b44f",
    "#16a2b8": "#63d5e6", "#8c564b": "#c9968b", "#7a7a7a": "#c4c4c4",
}  # fmt: skip
# From dark to light, as in viridis, but without its palest end, which would not show on paper.
_IN_ORDER = ("#46237a", "#365c9d", "#1f9193", "#4fb35c", "#d1a815")
SOLID = (1, 0)
DASHES = (SOLID, (8, 3), (10, 3, 2, 3), (3, 2), (5, 5))

# These three have the same metrics, so that text measured with one fits when drawn with another.
FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"


@dataclass(frozen=True)
class Style:
    """A colour, and the dashes that stand in for it."""

    color: str
    dash: tuple[int, ...] = SOLID


@dataclass
class Palette:
    """`colors` is the theme's: a list to take in turn, or a mapping from names.

    `score_titles` maps a score's title to its name, and `spellings` a class's or a group's title to its
    spelling in the data. `same_classes` maps a class to the one whose colour it takes, as at another horizon.
    """

    colors: Sequence[str] | Mapping[str, str] | None = None
    score_titles: dict[str, str] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    same_classes: dict[str, str] = field(default_factory=dict)
    _taken: dict[str, dict[str, Style]] = field(default_factory=dict)

    def of_class(self, name: str) -> Style:
        return self._style("class", self.same_classes.get(name, name), list(_CLASSES))

    def of_classes(self, names: Iterable[str]) -> dict[str, Style]:
        """A style for each class. Names that differ only by letter case get different ones."""
        seen: Counter[str] = Counter()
        styles = {}
        for name in names:
            styles[name] = self.of_class(f"{name} {seen[key(name)]}'" if seen[key(name)] else name)
            seen[key(name)] += 1
        return styles

    def of_score(self, name: str) -> Style:
        return self._style("score", name, list(_SCORES))

    def of_group(self, name: str) -> Style:
        return self._style("group", name, list(_GROUPS))

    def in_order(self, names: Sequence[str]) -> dict[str, Style]:
        """Colours at even steps along one scale, for the values of a sweep."""
        stops = np.array([list(bytes.fromhex(colour[1:])) for colour in _IN_ORDER]).T
        places = np.linspace(0, len(_IN_ORDER) - 1, len(names))
        channels = np.array([np.interp(places, range(len(_IN_ORDER)), channel) for channel in stops])
        styles = [Style(f"#{bytes(rgb).hex()}") for rgb in channels.round().astype(int).T.tolist()]
        self._taken.setdefault("step", {}).update({style.color: style for style in styles})
        return dict(zip(names, styles, strict=True))

    def of_anything(self, name: str) -> Style:
        """The style of the score or class of this name, or else of a group."""
        if name in self.score_titles:
            return self.of_score(self.score_titles[name])
        return self._taken.get("class", {}).get(key(name)) or self.of_group(name)

    def _style(self, role: str, name: str, cycle: Sequence[str]) -> Style:
        taken = self._taken.setdefault(role, {})
        if key(name) not in taken:
            given = self.colors if isinstance(self.colors, Mapping) else {}
            named = {key(title): colour for title, colour in given.items()}
            cycle = self.colors if isinstance(self.colors, Sequence) else cycle
            chosen = named.get(key(name)) or named.get(key(self.spellings.get(name, name)))
            taken[key(name)] = Style(
                chosen or cycle[len(taken) % len(cycle)], DASHES[len(taken) % len(DASHES)]
            )
        return taken[key(name)]

    def dark(self) -> dict[str, str]:
        """What each colour in use becomes on a dark page."""
        known = _CLASSES | _SCORES | _GROUPS
        used = [style.color for taken in self._taken.values() for style in taken.values()]
        return {colour: known.get(colour) or lighten(colour) for colour in used} | _DARK_NEUTRALS


def lighten(colour: str) -> str:
    """Mixes in white until the colour shows on a dark page."""
    channels = bytes.fromhex(colour[1:])
    brightness = (0.3 * channels[0] + 0.59 * channels[1] + 0.11 * channels[2]) / 255
    share = (0.66 - brightness) / (1 - brightness) if brightness < 0.66 else 0
    return "#" + bytes(round(part + (255 - part) * share) for part in channels).hex()
