"""The kind `chart`."""

import re

import polars as pl
import pytest
from helpers import TUMOURS, codes, refusal, result, spec_of, typed

import rocreport

TABLE = typed([0, 1, 1], x=[0.25, 0.5, None], n=[2, 0, 1], site=["01", "b", None], dose=[10, 2, 2]) | {
    "scores": "x"
}
X = {"x": {"field": "x", "type": "quantitative"}}


def drawn(source, view, *before, **options):
    job = {"kind": "chart", "vega_lite": view, **options}
    report = rocreport.build(spec_of(source | {"public": True}, *before, job))
    return report, report.charts["chart"]["chart"].to_dict(validate=True)


def values(chart):
    return chart["datasets"][chart["data"]["name"]]


def rows(source, **view):
    return values(drawn(source, {"mark": "point", **view})[1])


def test_only_the_fields_in_use_enter_the_file(tmp_path):
    source = typed([0, 1], x=[1.5, 2.5], name=["A. Secret", "B. Secret"]) | {"scores": "x"}
    report, chart = drawn(source, {"mark": {"type": "tick", "tooltip": {"content": "data"}}, "encoding": X})
    assert values(chart) == [{"x": 1.5}, {"x": 2.5}]
    assert "Secret" not in report.save(tmp_path / "a.html").read_text("utf-8")


def test_codes_stay_text_and_numbers_sort_as_numbers():
    encoding = X | {"y": {"field": "site"}, "size": {"field": "dose", "type": "ordinal"}}
    assert rows(TABLE, encoding=encoding) == [
        {"x": 0.25, "site": "01", "dose": 10},
        {"x": 0.5, "site": "b", "dose": 2},
        {"x": None, "site": None, "dose": 2},
    ]


def test_count_where_and_round_hold():
    assert rows(TABLE | {"count": "n", "round": 1}, encoding=X) == [{"x": 0.3}, {"x": 0.3}, {"x": None}]
    assert rows(TABLE | {"where": {"site": "b"}}, encoding=X) == [{"x": 0.5}]


def test_transforms_read_columns_and_make_fields():
    transform = [{"calculate": "datum['dose'] * datum.x", "as": "x"}, {"density": "x", "groupby": ["y"]}]
    encoding = {
        "x": {"field": "value", "type": "quantitative"},
        "y": {"field": "density", "type": "quantitative"},
    }
    assert rows(TABLE, transform=transform, encoding=encoding)[0] == {"dose": 10, "x": 0.25, "y": 0}


def test_a_name_with_a_dot_or_a_quote_is_one_field(tmp_path):
    name = "it's a.b[0]"
    view = {"mark": "text", "encoding": {"text": {"field": name}, "y": {"field": name}}}
    report = drawn(typed([0, 1], **{name: ["left", "right"]}, x=[1, 2]) | {"scores": "x"}, view)[0]
    page = report.save(tmp_path / "a.html", static=True).read_text("utf-8")
    assert (">right</text>" in page, f">{name}</text>" in page) == (True, True)


def test_a_jobs_table_in_the_colours_of_its_scores():
    source = TUMOURS | {"scores": {"risk_full": {"title": "Z"}, "mean_radius": {"title": "A"}}}
    ends = {"x": {"field": "AUC, low", "type": "quantitative"}, "x2": {"field": "AUC (95% CI), high"}}
    view = {"mark": "rule", "encoding": ends | {"color": {"field": "Score"}}}
    report, chart = drawn(source, view, "roc", table="roc.auc")
    low, high = report.results["jobs"]["roc"]["scores"]["risk_full"]["auc_ci"]
    assert values(chart)[0] == {"AUC, low": low, "AUC (95% CI), high": high, "Score": "Z"}
    assert chart["encoding"]["color"]["scale"] == {"domain": ["A", "Z"], "range": ["#1f9a8a", "#44309c"]}


def drawn_texts(source, view, folder):
    page = drawn(source, view)[0].save(folder / "a.html", static=True).read_text("utf-8")
    return re.findall(r">([^<]*)</text>", page), page


@pytest.mark.parametrize("field", ["site", "x"])
@pytest.mark.parametrize("channel", ["color", "shape", "y", "row", "text"])
def test_an_empty_cell_is_called_missing(channel, field, tmp_path):
    view = {"mark": "text" if channel == "text" else "point"}
    view["encoding"] = {channel: {"field": field, "type": "nominal"}}
    texts = drawn_texts(TABLE, view, tmp_path)[0]
    assert ("(missing)" in texts, "null" in texts) == (True, False)


@pytest.mark.parametrize("channel", ["color", "fill", "shape"])
def test_a_long_legend_is_whole_and_stays_under_its_chart(channel, tmp_path):
    names = [f"Northern teaching hospital, ward {at}" for at in range(40)]
    source = typed([0, 1] * 20, x=range(40), site=names) | {"scores": "x"}
    texts, page = drawn_texts(
        source, {"mark": "point", "encoding": X | {channel: {"field": "site"}}}, tmp_path
    )
    assert set(names) <= set(texts)
    assert int(re.search(r"--width: (\d+)px", page)[1]) < 450


def test_it_says_when_it_ignores_weights():
    source = TABLE | {"weight": "dose"}
    counted = {"mark": "bar", "encoding": {"x": {"field": "y"}, "y": {"aggregate": "count"}}}
    summed = {"mark": "bar", "encoding": {"x": {"field": "y"}, "y": {"aggregate": "sum", "field": "dose"}}}
    assert "weights-ignored" in codes(result(source, "chart", vega_lite=counted))
    assert "weights-ignored" not in codes(result(source, "chart", vega_lite=summed))


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({"mark": "tik"}, 'mark: Vega-Lite has no "tik" here. Did you mean "tick"?'),
        ({"mark": {"type": "tick", "colour": "red"}}, 'Did you mean "color"?'),
        ({"encoding": {"x": {"field": "x", "type": "quantative"}}}, 'Did you mean "quantitative"?'),
        ({"encoding": {"x": {"field": "sight"}}}, 'no column "sight"'),
        ({"encoding": {"x": {"field": "site", "type": "quantitative"}}}, "write `type: nominal`"),
        ({"encoding": {"x": "x"}}, "A channel is a mapping"),
        ({"transform": [{"filter": "datum.x >"}]}, "vega_lite: Vega-Lite cannot draw this"),
        ({"data": {"values": []}}, "Remove `data`"),
        ({"data": {"url": "rows.csv"}}, "loads nothing"),
        ({"transform": [{"lookup": "x", "from": {"data": {"url": "a.csv"}, "key": "x"}}]}, "loads nothing"),
        ({"transform": [{"density": "x", "steps": 10**9}]}, "limit of 10,000"),
        ({"datasets": 5}, "not valid Vega-Lite"),
        ({"mark": "image"}, "loads nothing"),
        ({"mark": {"type": "bar", "fill": "url(a.svg)"}}, "loads nothing"),
        ({"config": {"style": {"datasets": {"href": "a.html"}}}}, "loads nothing"),
        ({"config": {"style": {"data": {"values": {"href": "a.html"}}}}}, "loads nothing"),
        ({"datasets": {"paints": [{"fill": "url(a.svg)"}]}}, "loads nothing"),
        ({"mark": {"type": "point", "fill": {"expr": "'ur' + 'l(a.svg)'"}}}, "loads nothing"),
        ({"usermeta": {"embedOptions": {"config": "a.json"}}}, "loads nothing"),
    ],
)
def test_mistakes(view, message):
    assert message in refusal(TABLE, {"kind": "chart", "vega_lite": {"mark": "point"} | view})


def test_an_unknown_table():
    job = {"kind": "chart", "table": "roc.acu", "vega_lite": {"mark": "point"}}
    assert 'Did you mean "roc.auc"?' in refusal(TUMOURS | {"scores": "mean_radius"}, "roc", job)


def test_too_many_rows():
    job = {"kind": "chart", "vega_lite": {"mark": "point", "encoding": X}}
    assert "over the limit of 10,000" in refusal({}, job, frame=pl.DataFrame({"x": range(10_001)}))
