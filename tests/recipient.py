"""What someone who was sent a report can work out about its rows, and a table to try it on."""

import base64
import io
import re
from collections import defaultdict
from itertools import combinations
from zipfile import ZipFile

import numpy as np
import polars as pl

# The columns of a frame that hold cut-offs, or the edges of bins.
_CUTOFFS = {
    "roc": ["cutoff"], "precision_recall": ["cutoff"], "stops": ["cutoff"], "criterion": ["cutoff"],
    "cutoffs": ["cutoff", "cutoff_low", "cutoff_high", "best", "loose", "strict"], "fitted": ["threshold"],
    "bins": ["from", "start"], "net_benefit": ["threshold"], "distributions": ["value"],
}  # fmt: skip


def study(size=569, seed=0):
    """Every score is unique, and has digits that no other number of a report would have."""
    random = np.random.default_rng(seed)
    ill, grade = random.random(size) < 0.4, random.integers(3, size=size)
    odds = np.exp(np.eye(3)[grade] + random.normal(size=(size, 3)))
    site = random.choice(["Lyon", "Oslo", "Perth", "Quito"], size, p=[0.45, 0.35, 0.15, 0.05]).astype("U9")
    site[:4] = "Zebulon", "Yarrow", "Yarrow", "Yarrow"
    numbers = {
        "old": 1 / (1 + np.exp(-random.normal(ill - 0.9))),
        "new": 1 / (1 + np.exp(-random.normal(2 * ill - 1.4, 1.4))),
        "days": random.uniform(1, 900, size),
        **{f"p_{name}": odds[:, at] / odds.sum(axis=1) for at, name in enumerate("abc")},
    }
    return pl.DataFrame(
        {
            "ill": ill.astype(int),
            **{name: values.round(11) for name, values in numbers.items()},
            "site": site,
            "sex": random.choice(["f", "m"], size),
            "weight": random.uniform(1, 3, size),
            "ward": np.arange(size) // 5,
            "fold": np.arange(size) // 5 % 3,
            "grade": np.array(list("abc"))[grade],
        }
    )


def readable(content):
    """A file's text, with that of its parts and of the CSV files that it embeds."""
    if content.startswith(b"PK"):
        archive = ZipFile(io.BytesIO(content))
        return "\n".join(readable(archive.read(name)) for name in archive.namelist())
    if content.startswith((b"\x89PNG", b"II*\0")):
        return ""
    text = content.decode(errors="replace")
    tables = re.findall(r"text/csv;charset=utf-8;base64,([\w+/=]+)", text)
    text = re.sub(r"[A-Za-z0-9+/=]{200,}", "", text)
    return "\n".join([text, *(base64.b64decode(table).decode() for table in tables)])


def quoted_values(text, values):
    """Those of the values that the text has to eight decimals."""
    numbers = {round(float(number), 8) for number in re.findall(r"\d+\.\d{7,}", text)}
    return {value for value in values if round(value, 8) in numbers}


def shown_cutoffs(report, score):
    """For all rows (None) and for each group, every cut-off at which any frame tells the classes' counts."""
    cutoffs = defaultdict(set)
    for frames in report.curves.values():
        for name, rows in frames.items():
            if name not in _CUTOFFS or "score" not in rows:
                continue
            for (group,), own in rows.filter(score=score).partition_by("group", as_dict=True).items():
                for column in set(_CUTOFFS[name]) & set(own.columns):
                    values = own[column].drop_nulls().unique().sort()
                    # The end bars also hold whatever lies beyond them.
                    cutoffs[group] |= set(values[1:-1] if name == "distributions" else values)
    return cutoffs


def small_sets(scores, groups, cutoffs, stated=(), min_rows=5):
    """The sets of under `min_rows` rows whose classes follow from two cut-offs, of which one is not stated.

    `groups` names each row's group. Counts for all rows, less those of some groups, give those of the rest.
    """
    scores, groups = np.asarray(scores, float), np.asarray(groups, object)
    names, known = set(groups), defaultdict(set)
    for group, own in cutoffs.items():
        for cutoff in own:
            known[int((scores >= cutoff).sum())].add(group)
    known[0] = known[len(scores)] = names | {None}
    stated = {0, len(scores), *(int((scores >= cutoff).sum()) for cutoff in stated)}
    ranked, small = groups[np.argsort(-scores, kind="stable")], []
    totals = {name: np.r_[0, np.cumsum(ranked == name)] for name in names}
    for first, last in combinations(sorted(known), 2):
        sets = [{name} for name in names & known[first] & known[last]]
        if None in known[first] & known[last]:
            rests = [names - known[first], names - known[last]]
            sets += [names, *([rests[0] | rests[1]] if rests[0] & rests[1] else rests)]
        for members in sets:
            start, end = (sum(totals[name][at] for name in members) for at in (first, last))
            if 0 < end - start < min_rows and not (
                {start, end} <= {sum(totals[name][at] for name in members) for at in stated}
            ):
                small.append((first, last, members))
    return small
