"""A first spec as YAML, with the comments that explain it."""

import io
import re
from typing import Any

from ruamel.yaml import YAML

from rocreport.starter.table.first_spec import FirstSpec

_JOB_HINTS = {
    "multiclass": ["# order: [...]  # if the classes are grades: all of them, from the first to the last"],
    "threshold": [
        "# cutoff: youden  # the default; or a number, {sensitivity: 0.9}, {costs: {false_negative: 5}}, ...",
        "# prevalence: 0.1  # if it differs where the test will be used",
    ],
}


def spec_text(spec: FirstSpec, title: str) -> str:
    comments = {"label": "the true class", **spec.comments}
    lines = [f"title: {_yaml(title)}", "", "sources:", "  data:"]
    for name, value in spec.source.items():
        lines += _entry(name, value, comments.get(name))
    lines += [f"    # {name}: {_yaml(value)}  # {comment}" for name, value, comment in spec.hints]
    lines += ["", "jobs:"]
    for job in spec.jobs:
        lines.append(f"  - kind: {job['kind']}")
        for name, value in list(job.items())[1:]:
            is_risk_job = name == "scores" and job["kind"] in ("calibration", "decision_curve")
            lines += _entry(name, value, "these look like risks" if is_risk_job else None)
        lines += [f"    {hint}" for hint in _JOB_HINTS.get(job["kind"], ())]
    return "\n".join([*lines, ""])


def _entry(name: str, value: Any, comment: str | None) -> list[str]:
    """The lines of one key of a source or a job."""
    remark = f"  # {' '.join(comment.split())}" if comment else ""
    if name in ("scores", "probabilities", "labels", "models") and isinstance(value, dict):
        return [f"    {name}:{remark}", *(f"      {_yaml(at)}: {_yaml(item)}" for at, item in value.items())]
    return [f"    {name}: {_yaml(value)}{remark}"]


def _yaml(value: Any) -> str:
    """A value on one line."""

    def plain(part: Any) -> Any:
        if isinstance(part, dict):
            return {plain(name): plain(item) for name, item in part.items()}
        if isinstance(part, list):
            return list(map(plain, part))
        if not isinstance(part, str):
            return int(part) if part == int(part) and part is not True else part
        # Names match whatever their spacing, and a spec has no way to spell a control character.
        text = part if part.isprintable() else " ".join(part.split())
        return int(text) if re.fullmatch("0|-?[1-9][0-9]{0,9}", text) else text

    emitter, stream = YAML(), io.StringIO()
    emitter.default_flow_style, emitter.width = True, 1 << 30
    emitter.brace_single_entry_mapping_in_flow_sequence = True
    emitter.dump([plain(value)], stream)
    return stream.getvalue().strip()[1:-1]
