"""Rewrites the manual's marked parts from the models, the examples and the limits: python docs/generate.py

A part runs from `<!-- NAME ARGUMENT ... -->` to `<!-- end -->`.
"""

import json
import re
import textwrap
from functools import cache
from pathlib import Path

import typer.main
from ruamel.yaml import YAML

from rocreport.base import limits
from rocreport.cli.commands import TABLE_FLAGS, app
from rocreport.job import Job
from rocreport.spec.schema import schema

DOCS = Path(__file__).parent
SHARED = [*Job.model_fields, "show", "figures", "sweep"]
# Most kinds take these, so the page on the spec explains them once.
COMMON = ["scores", "by", "pool", "reference"]

LIMITS = {
    "A spec": {
        "SPEC_BYTES": "bytes, with its includes or from its expressions",
        "SPEC_DEPTH": "levels of nesting",
        "SPEC_VALUES": "values",
        "INCLUDES": "includes",
        "SOURCES": "sources",
        "JOBS": "jobs",
        "POINTS": "checks, or points in `at`",
        "RESAMPLES": "resamples",
    },
    "Sweeps": {"SWEEP": "values each", "STEPS": "values in all", "REPORTS": "reports from `--each`"},
    "A table": {
        "SCORES": "scores",
        "LABELS": "classes or labels",
        "GROUPS": "groups or folds",
        "HORIZONS": "horizons",
        "TOTAL_COUNT": "as the sum of `count`",
        "TOTAL_WEIGHT": "as the sum of `weight`",
        "DISTINCT_COUNTS": "distinct counts or clusters, if streamed or lazy",
        "UNPACKED_BYTES": "unpacked bytes of a gzipped file or workbook",
    },
    "A model": {
        "CLASSES": "classes (also of `files` or `gaussian_classifier`, or levels of a rating)",
        "FEATURES": "dimensions (also features, or columns of `participants`)",
        "MIXTURE_PARTS": "parts of a mixture",
        "WHOLE_NUMBERS": "values of a discrete class",
        "SAMPLE_ROWS": "rows of a `sample`",
    },
    "`multilabel`": {"LABELS_OF_ROWS": "rows × labels", "LABELS_IN_GROUPS": "labels × models × groups"},
    "Other jobs": {
        "BINS": "bins",
        "POINTS_IN_ALL": "calibration bins or thresholds over all curves",
        "HISTOGRAM_COUNTS": "bars",
        "SHARES": "shares of `lift`",
        "CATEGORIES": "categories of a column of `participants`",
        "CHART_ROWS": "rows of a `chart`",
    },
    "Prose": {
        "EXPRESSION_CHARACTERS": "characters in an expression",
        "EXPRESSION_RESULT": "items in its result",
        "POWER_DIGITS": "digits in a power",
        "MATH_DEPTH": "levels of math",
    },
    "Pictures": {"IMAGE_BYTES": "bytes in an image or CSS file", "PICTURE_PIXELS": "exported pixels"},
}


@cache
def models():
    whole = schema()
    return whole["$defs"] | {"Settings": whole}


def default(name, model):
    if name in model.get("required", ()):
        return " (required)"
    value = model["properties"][name].get("default")
    if value is None or value is False or isinstance(value, dict):
        return ""
    return " (`" + json.dumps(value).replace('"', "") + "`)"


def meaning(name, model):
    return " ".join(model["properties"][name]["description"].split())


def options(name):
    """A model's options. For a kind, those that other kinds share are only named."""
    model = models()[name]
    if "kind" not in model["properties"]:
        return option_list(model, model["properties"])
    names = [option for option in model["properties"] if option not in SHARED]
    common = [own for own in names if own in COMMON and meaning(own, model) == meaning(own, models()["Roc"])]
    listed = option_list(model, [option for option in names if option not in common])
    named = ", ".join(f"`{option}`" for option in common)
    return f"{listed}\n- [Shared options](../spec.md#jobs): {named}.".lstrip() if common else listed


def shared_options():
    return option_list(models()["Roc"], [*SHARED, *COMMON])


def option_list(model, names):
    return "\n".join(f"- `{name}`{default(name, model)}: {meaning(name, model)}" for name in names)


def example(spec, job):
    """A job of an example as it is written there, without its prose, and then running."""
    jobs = (DOCS.parent / "specs" / f"{spec}.yaml").read_text("utf-8").partition("\njobs:\n")[2]
    for text in re.findall(r"(?m)^  - .*\n(?:    .*\n|\n)*", jobs):
        (parsed,) = YAML(typ="safe").load(text)
        if parsed.get("id", parsed["kind"]) == job:
            shown = textwrap.dedent(text.partition("    text:")[0]).strip()
            block = f"```rocreport\nspec: ../../specs/{spec}.yaml\njob: {job}\n```"
            return f"```yaml\n{shown}\n```\n\nIn the example `{spec}`:\n\n{block}"
    raise LookupError(f"{spec} has no job {job}")


def flags(name, *skipped):
    command = typer.main.get_command(app).commands[name]
    given = [flag for flag in command.params if flag.name not in (*TABLE_FLAGS, *skipped)]
    named = [flag for flag in given if flag.opts[0].startswith("-")]
    return "\n".join(f"- {', '.join(f'`{own}`' for own in flag.opts)}: {flag.help}" for flag in named)


def table_flags():
    """Their names alone, since most are keys of a source."""
    command = typer.main.get_command(app).commands["init"]
    return ", ".join(f"`{flag.opts[0]}`" for flag in command.params if flag.name in TABLE_FLAGS)


def listing(path):
    return f"```{Path(path).suffix[1:]}\n{(DOCS.parent / path).read_text('utf-8')}```"


def limit_list():
    def spelt(name):
        return f"{value:,}" if (value := getattr(limits, name)) < 1e13 else f"{value:.0e}"

    listed = {name for nouns in LIMITS.values() for name in nouns}
    assert listed == set(filter(str.isupper, vars(limits))), "Every limit needs its words here."
    return "\n".join(
        f"- {subject}: {'; '.join(f'{spelt(name)} {noun}' for name, noun in nouns.items())}."
        for subject, nouns in LIMITS.items()
    )


def refreshed(page):
    parts = {
        each.__name__: each
        for each in (options, shared_options, example, flags, table_flags, listing, limit_list)
    }

    def fill(found):
        name, *arguments = found[1].split()
        return f"<!-- {found[1]} -->\n\n{parts[name](*arguments)}\n\n<!-- end -->"

    return re.sub(r"<!-- ([^>]+) -->.*?<!-- end -->", fill, page.read_text("utf-8"), flags=re.DOTALL)


if __name__ == "__main__":
    for page in DOCS.rglob("*.md"):
        page.write_text(refreshed(page), "utf-8")
