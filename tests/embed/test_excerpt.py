"""The parts of a job that a site's `show` picks."""

from helpers import typed, write_spec

from rocreport.draft import Draft
from rocreport.embed.site import excerpt


def test_findings_on_groups_are_left_out_unless_they_are_named(tmp_path):
    table = typed([0, 1] * 20, x=list(range(40)), site=["a"] * 20 + ["b"] * 20) | {"scores": "x"}
    draft = Draft.of_file(write_spec(tmp_path, table, {"kind": "roc", "by": "site"})).compute()
    assert excerpt(draft, "roc", ["curves", "findings"]).sections[0].result.group_findings
    assert not excerpt(draft, "roc", ["curves"]).sections[0].findings
