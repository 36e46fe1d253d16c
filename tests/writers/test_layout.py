"""`show`, `figures` and `digits`."""

import json
import re

import jsonschema
import pytest
from helpers import TUMOURS, command, refusal, spec_of, write_spec

import rocreport
from rocreport.base import numbers
from rocreport.results.text import Estimate
from rocreport.spec.schema import schema

TWO = TUMOURS | {"scores": ["mean_radius", "risk_full"]}
PLUGIN = """
from collections.abc import Mapping
import altair as alt
from rocreport.job import Figure, Job, Result, Table

def chart():
    rows = alt.Data(values=[{"a": 1, "b": 2}, {"a": 10, "b": 3}])
    return alt.Chart(rows, title="Own title").mark_point().encode(x="a:Q", y="b:Q")

class Kind(Job):
    def compute(self, context):
        return Result(tables=[Table("t", "Own table", ["A"], [[1]])])

    def charts(self, result, palette):
        return [Figure("Seen", "", {"seen": chart()}), Figure("Spare", "", {"spare": chart()}, shown=False)]
"""


@pytest.fixture
def page(tmp_path):
    def build(*jobs, **settings):
        report = rocreport.build(spec_of(TWO, *jobs, **settings))
        return report.save(tmp_path / "a.html", static=True).read_text("utf-8")

    return build


def parts(page):
    return re.findall(r'(?:class="panel[^>]*data-name|download)="([^"]+)"', page)


def curves(options, kind="roc"):
    report = rocreport.build(spec_of(TWO, {"kind": kind, "figures": {"curves": options}}))
    return report.charts[kind]["curves"].to_dict(validate=True)


def test_show_picks_and_orders(page):
    text = page({"kind": "roc", "show": ["comparisons", "curves", "auc"]}, {"kind": "roc", "show": []})
    assert parts(text) == ["roc-comparisons.csv", "roc-curves", "roc-auc", "roc-auc.csv"]


def test_a_caption_speaks_only_of_the_charts_that_are_shown(page):
    whole, part = page("threshold"), page({"kind": "threshold", "show": "point"})
    first, second = (re.search("</strong>([^<]*)</figcaption>", each)[1] for each in (whole, part))
    assert "Solid colour" in first
    assert "Solid colour" not in second and "polygon" in second


def test_titles_captions_and_axes(page):
    changes = {
        "title": "Mine <b>",
        "caption": "Read it so.",
        "x": {"title": "False alarms"},
        "legend": "none",
    }
    text = page({"kind": "roc", "show": "curves", "figures": {"curves": changes}})
    for part in (">Mine &lt;b&gt;</text>", ">False alarms</text>", "Read it so."):
        assert part in text
    assert not re.search(r"<text[^>]*>risk_full, AUC", text)


def test_size_and_no_title():
    chart = curves({"title": None, "width": 200})
    assert (chart["width"], chart["height"], "title" in chart) == (200, 200, False)


def test_a_log_axis_bends_the_diagonal_and_breaks_no_line(page):
    options = {"x": {"scale": "log", "domain": [0.001, 1]}}
    chart = curves(options)
    diagonal = chart["datasets"][chart["layer"][0]["data"]["name"]]
    assert len(diagonal) > 30
    assert all(row["false_positive_rate"] == row["sensitivity"] for row in diagonal)
    text = page({"kind": "roc", "show": "curves", "figures": {"curves": options}})
    assert ">0.001</text>" in text
    assert not re.search("NaN|Infinity", text)


def test_vega_lite_has_the_last_word(page):
    rule = {"mark": {"type": "rule", "color": "#abcdef"}, "encoding": {"y": {"datum": 0.9}}}
    own = {"config": {"axis": {"grid": False}}, "layer": [rule], "encoding": {"y": {"axis": {"format": "%"}}}}
    text = page({"kind": "roc", "show": "curves", "figures": {"curves": {"vega_lite": own}}})
    assert ('stroke="#e7eaef"/' in text or 'stroke="#e7eaef" ' in text) is False
    assert 'stroke="#abcdef"' in text
    assert ">80%</text>" in text


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (
            {"show": ["auc", "curve"]},
            'show.1: This job has no chart or table "curve". Did you mean "curves"?',
        ),
        ({"shwo": "auc"}, 'Did you mean "show"?'),
        ({"figures": {"curvs": {}}}, 'figures.curvs: This job has no chart "curvs"'),
        ({"figures": {"curves": {"x": {"scale": "log", "domain": [0, 1]}}}}, "cannot reach zero"),
        ({"figures": {"differences": {"x": {"scale": "log"}}}}, "values below zero"),
        ({"figures": {"auc": {"y": {"scale": "log"}}}}, "has no y axis"),
        ({"figures": {"auc": {"vega_lite": {"config": {"axis": {"gird": 1}}}}}}, 'Did you mean "grid"?'),
        ({"figures": {"auc": {"vega_lite": {"data": {"url": "a.csv"}}}}}, "loads nothing from a URL"),
        ({"figures": {"auc": {"vega_lite": {"transform": [{"filter": "1 +"}]}}}}, "cannot draw this"),
    ],
)
def test_mistakes(job, message):
    assert message in refusal(TWO, {"kind": "roc", **job})


def test_validate_gives_each_mistake_its_line(tmp_path):
    lines = ["jobs:", "- kind: roc", "  show: [nope]", "  figures:", "    curves:", "      vega_lite:"]
    lines += ["        config:", "          axsi: {}", f"sources: {json.dumps({'a': TWO})}"]
    (tmp_path / "spec.yaml").write_text("\n".join(lines))
    done = command("validate", "spec.yaml", cwd=tmp_path)
    assert (done.returncode, sorted(re.findall(r"spec\.yaml:(\d+):", done.stderr))) == (2, ["3", "8"])


def test_a_plugin_gets_both_options(tmp_path):
    (info := tmp_path / "mine-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[rocreport.jobs]\nmine = mine:Kind\n")
    (tmp_path / "mine.py").write_text(PLUGIN)
    changes = {"spare": {"title": "Changed", "x": {"scale": "log"}}}
    jobs = "mine", {"kind": "mine", "show": "spare", "figures": changes}
    write_spec(tmp_path, TWO, *jobs)
    where = {"env": {"PYTHONPATH": str(tmp_path)}, "cwd": tmp_path}
    assert command("build", "spec.yaml", **where).returncode == 0
    assert parts((tmp_path / "spec.html").read_text("utf-8")) == ["mine-seen", "mine-t.csv", "mine_2-spare"]
    command("export", "spec.yaml", "-o", "out", "--format", "svg", "--format", "csv", **where)
    names = {each.name for each in (tmp_path / "out").iterdir()}
    assert {"mine-spare.svg", "mine-t.csv", "mine_2-seen.svg", "mine_2-t.csv"} <= names
    assert ">Changed<" in (tmp_path / "out/mine_2-spare.svg").read_text("utf-8")


def test_digits_reach_prose_findings_tables_and_charts_but_not_results(page):
    job = {"kind": "roc", "show": ["curves", "auc"], "text": "It is {{ roc.scores.risk_full.auc | fixed }}."}
    text = page(job, digits=2)
    for part in ("It is 0.98.", "0.98 (95% CI 0.97 to 0.99)", "0.98 <span>(0.97 to 0.99)", "AUC 0.98</text>"):
        assert part in text
    assert "0.980" not in text
    assert rocreport.build(spec_of(TWO, job, digits=2)).results == rocreport.build(spec_of(TWO, job)).results
    assert numbers.fixed(0.5) == "0.500"


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(0.7314, (0.6301, 0.8326)), "0.731 (0.630 to 0.833)"),
        (Estimate(0.81234, (0.81211, 0.81257)), "0.8123 (0.8121 to 0.8126)"),
        (Estimate(24.634, (13.701, 44.289)), "24.6 (13.7 to 44.3)"),
        (Estimate(240.6, (33.9, 1711.2)), "241 (34 to 1,711)"),
        (Estimate(1.0, (1.0, 1.0)), "1.000 (1.000 to 1.000)"),
        (Estimate(5.0, (1.2, float("inf"))), "5.000 (1.200 to ∞)"),
    ],
)
def test_digits_follow_the_interval(estimate, text):
    assert str(estimate) == text


def test_the_schema_has_them():
    validator = jsonschema.Draft202012Validator(schema())
    job = {"kind": "roc", "show": "curves", "figures": {"curves": {"title": None, "x": {"scale": "log"}}}}
    assert validator.is_valid({"jobs": [job], "digits": 2, "checks": [{"name": "A", "that": "true"}]})
    assert not validator.is_valid({"jobs": [job | {"figures": {"curves": {"titel": "A"}}}]})
