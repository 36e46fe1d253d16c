"""A report's charts and frames, as a user of Altair and Polars takes them."""

import functools
import json
import re
import zipfile
from xml.etree import ElementTree

import altair as alt
import jsonschema
import polars as pl
import pytest
import vl_convert
from helpers import EXAMPLES, ROOT, SPECS, TUMOURS, spec_of

import rocreport
from rocreport.charts.theme import views
from rocreport.writers import export

SCORES = ["risk_size", "risk_full"]
SIZES = {"column": "mean_texture", "edges": [19]}
SCATTER = {
    "mark": "circle",
    "encoding": {
        "x": {"field": "risk_size", "type": "quantitative"},
        "y": {"field": "risk_full", "type": "quantitative"},
    },
}
PINK, BROWN = "#fe01b1", "#7a4b02"
READERS = pl.DataFrame({"reader": ["Ann", "Bob"], "false_alarms": [0.25, 0.5], "hits": [0.5, 0.75]})


def build(*jobs):
    return rocreport.build(spec_of(TUMOURS | {"scores": SCORES, "public": True}, *jobs))


@pytest.fixture(scope="module")
def report():
    """Shared, so a test that changes a chart builds its own."""
    return build({"kind": "roc", "by": SIZES}, "precision_recall", "threshold")


@pytest.fixture
def roc(report):
    return report.charts["roc"]["curves"]


@pytest.fixture
def mine():
    """A layer with fields and colours of its own."""
    colors = alt.Color("reader:N", scale=alt.Scale(range=[PINK, BROWN]))
    return alt.Chart(READERS).mark_square(opacity=1).encode(colors, x="false_alarms:Q", y="hits:Q")


@functools.cache
def built(name):
    return rocreport.build(SPECS / f"{name}.yaml")


def charts_of(name):
    return {f"{job}.{key}": chart for job, own in built(name).charts.items() for key, chart in own.items()}


def drawn(chart):
    return ElementTree.fromstring(vl_convert.vegalite_to_svg(chart.to_dict(validate=False)))


def of_role(svg, role):
    return [node for node in svg.iter() if f"role-{role}" in node.get("class", "").split()]


def words(*nodes):
    return " ".join(text for node in nodes for text in node.itertext())


def offset(node):
    found = re.match(r"translate\(([^,]+),([^)]+)\)", node.get("transform"))
    return float(found[1]), float(found[2])


def places(svg, color):
    """Of the marks of this colour, outside the legends."""
    return [offset(node) for marks in of_role(svg, "mark") for node in marks if node.get("fill") == color]


def curves(svg):
    lines = (marks for marks in of_role(svg, "mark") if "mark-line" in marks.get("class"))
    return sorted((line.get("stroke"), line.get("d")) for marks in lines for line in marks)


def text_places(node, x=0, y=0):
    """Each text with its place in the whole picture."""
    if node.get("transform", "").startswith("translate"):
        x, y = x + offset(node)[0], y + offset(node)[1]
    if node.tag.endswith("text"):
        yield words(node), (x, y)
    for inner in node:
        yield from text_places(inner, x, y)


def legend_side(svg):
    """Of a ROC chart, by where its first entry stands against the labels of the axes."""
    texts = list(text_places(svg))
    x, y = next(place for text, place in texts if text.startswith("risk_size"))
    across, down = zip(*(place for text, place in texts if re.fullmatch(r"[\d.]+", text)), strict=True)
    beyond = {
        "left": x < min(across),
        "right": x > max(across),
        "top": y < min(down),
        "bottom": y > max(down),
    }
    return next((side for side, is_beyond in beyond.items() if is_beyond), "inside")


def saved_pictures(report, folder):
    """The SVG of each chart in the sections of the saved page."""
    page = report.save(folder / "report.html", static=True).read_text("utf-8")
    return re.findall(r"(?s)<svg.*?</svg>", page)


def exported(report, *formats):
    return export.files(report._draft, list(report.charts), formats, export.Look())


@pytest.mark.parametrize("combine", [lambda a, b: a | b, lambda a, b: a & b], ids=["beside", "above"])
def test_two_charts_combine_and_keep_their_curves_and_legends(report, roc, combine):
    precision = report.charts["precision_recall"]["curves"]
    both, apart = drawn(combine(roc, precision)), [drawn(roc), drawn(precision)]
    assert curves(both) == sorted(curve for svg in apart for curve in curves(svg))
    assert [words(legend) for legend in of_role(both, "legend")] == [
        words(legend) for svg in apart for legend in of_role(svg, "legend")
    ]


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_chart_looks_the_same_beside_another(name, mine):
    """In a concatenation, Vega's signals `width` and `height` are no longer the chart's own."""

    def layout(chart):
        marks = (mark for marks in of_role(drawn(chart), "mark") for mark in marks)
        return [
            (mark.get("transform"), mark.get("d"), mark.get("x2"), mark.get("y2"), mark.text)
            for mark in marks
        ]

    other = mine.properties(width=70, height=50)
    beside = layout(other)
    moved = [key for key, chart in charts_of(name).items() if layout(chart | other) != layout(chart) + beside]
    assert moved == []


def test_points_for_tooltips_stay_unseen_when_an_app_sets_opacity():
    """As marimo's `mo.ui.altair_chart` does."""
    roc = build({"kind": "roc"}).charts["roc"]["curves"]
    points = [
        marks
        for marks in of_role(drawn(roc.encode(opacity=alt.value(1))), "mark")
        if "symbol" in marks.get("class")
    ]
    dots = [dot for marks in points for dot in marks]
    assert dots
    assert all(
        "0" in (dot.get("opacity"), dot.get("fill-opacity")) or dot.get("fill") == "transparent"
        for dot in dots
    )


def test_charts_with_explorers_keep_their_own_data_side_by_side(report):
    first, second = (report.charts["threshold"][f"point-{score}"] for score in SCORES)
    assert curves(drawn(first | second)) == sorted(curves(drawn(first)) + curves(drawn(second)))


@pytest.mark.parametrize("on_top", [True, False], ids=["roc + mine", "mine + roc"])
def test_a_layer_of_ones_own_is_drawn_on_the_same_axes(roc, mine, on_top):
    svg, side = drawn(roc + mine if on_top else mine + roc), roc.width
    assert places(svg, PINK) == [pytest.approx((0.25 * side, 0.5 * side), abs=1)]
    assert places(svg, BROWN) == [pytest.approx((0.5 * side, 0.25 * side), abs=1)]
    assert curves(svg) == curves(drawn(roc))
    assert all(name in words(*of_role(svg, "legend")) for name in ("Ann", "Bob", "risk_full"))


@pytest.mark.parametrize("on_top", [True, False], ids=["roc + mine", "mine + roc"])
def test_a_layer_leaves_the_axes_titles_alone(roc, mine, on_top):
    before, after = drawn(roc), drawn(roc + mine if on_top else mine + roc)
    assert words(*of_role(after, "axis-title")) == words(*of_role(before, "axis-title"))


def test_a_layer_with_one_axis_spans_the_chart(roc):
    target = alt.Chart(pl.DataFrame({"target": [0.9]})).mark_rule(color=PINK).encode(y="target:Q")
    (rule,) = (node for node in drawn(roc + target).iter() if node.get("stroke") == PINK)
    assert (abs(float(rule.get("x2"))), offset(rule)[1]) == pytest.approx((roc.width, roc.width / 10), abs=1)


@pytest.mark.parametrize("side", ["left", "top", "bottom"])
def test_configure_legend_moves_the_legend(roc, side):
    assert legend_side(drawn(roc.configure_legend(orient=side))) == side


def test_a_moved_legend_stays_there_when_saved(tmp_path):
    report = build("roc")
    charts = report.charts["roc"]
    original = charts["curves"]
    for side in ("inside", "right", "top"):
        place = {} if side == "inside" else {"orient": side}
        charts["curves"] = original.configure_legend(labelColor=PINK, **place)
        pictures = [ElementTree.fromstring(svg) for svg in saved_pictures(report, tmp_path) if PINK in svg]
        assert set(map(legend_side, pictures)) == {side}


@pytest.mark.parametrize("legend", [{"title": "Model"}, None])
def test_a_spec_changes_the_one_legend_of_colours_and_dashes(legend):
    roc = build({"kind": "roc"}).charts["roc"]["curves"]
    figures = {"curves": {"vega_lite": {"encoding": {"color": {"legend": legend}}}}}
    svg = drawn(build({"kind": "roc", "figures": figures}).charts["roc"]["curves"])
    assert words(*of_role(svg, "legend-title")) == ("Model" if legend else "")
    entries = words(*of_role(drawn(roc), "legend-label"))
    assert words(*of_role(svg, "legend-label")) == (entries if legend else "")


def test_the_fields_have_plain_names(roc):
    spec = roc.to_dict()
    columns = {name for rows in spec["datasets"].values() for name in rows[0]}
    assert {"score", "false_positive_rate", "sensitivity"} <= columns


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_chart_is_valid_altair_without_a_theme(name):
    validator = jsonschema.Draft7Validator(alt.load_schema())
    for key, chart in charts_of(name).items():
        assert isinstance(chart, alt.TopLevelMixin), key
        assert (chart.config, chart.datasets) == (alt.Undefined, alt.Undefined), key
        spec = (chart | chart).to_dict(validate=False)
        fields = {
            channel.get("field")
            for view in views(spec)
            for channel in view.get("encoding", {}).values()
            if isinstance(channel, dict)
        }
        assert [field for field in fields if re.fullmatch(r"k|[a-z]\d+", field or "")] == [], key
        assert validator.is_valid(chart.to_dict(validate=False) | {"datasets": {}}), key


@pytest.mark.parametrize(
    "job",
    [
        {"kind": "roc", "figures": {"curves": {"title": "Mine", "width": 300}}},
        {"kind": "roc", "figures": {"curves": {"vega_lite": {"description": "Mine"}}}},
        {"kind": "chart", "vega_lite": SCATTER},
        {"kind": "chart", "vega_lite": {"layer": [SCATTER]}, "figures": {"chart": {"title": "Mine"}}},
    ],
    ids=["figures", "figures with vega_lite", "chart", "chart with figures"],
)
def test_a_chart_that_the_spec_shaped_is_still_altairs(job, mine):
    chart = next(iter(build(job).charts[job["kind"]].values()))
    changed = chart.encode(opacity=alt.value(0.123)).interactive()
    spec = changed.to_dict()
    assert [param["bind"] for view in views(spec) for param in view.get("params", ())] == ["scales"]
    assert any(node.get("opacity") == "0.123" for node in drawn(changed).iter())
    assert len(places(drawn(chart + mine), PINK)) == 1


def test_a_notebook_gets_a_chart_as_vega_lite(roc):
    with alt.renderers.enable("mimetype"):
        bundle, _ = roc._repr_mimebundle_(None, None)
    (spec,) = (content for kind, content in bundle.items() if "vegalite" in kind)
    assert "risk_full" in vl_convert.vegalite_to_svg(spec)


def test_added_replaced_and_removed_charts_are_written(mine, tmp_path):
    report = build("roc", "precision_recall")
    charts = report.charts["roc"]
    charts["curves"] += mine
    charts["readers"] = mine.properties(title="Two readers", width=200, height=200)
    report.charts["precision_recall"].clear()

    pictures = saved_pictures(report, tmp_path)
    marked = [svg for svg in pictures if PINK in svg]
    assert any("risk_full" in svg for svg in marked)
    assert any("Two readers" in svg for svg in marked)
    assert not any("Precision" in svg for svg in pictures)

    files = exported(report, "svg", "json")
    assert {name.rpartition(".")[0] for name in files} == {f"roc-{name}" for name in charts}
    assert all(PINK.encode() in files[f"roc-{name}.svg"] for name in ("curves", "readers"))
    assert READERS.to_dicts() in json.loads(files["roc-readers.json"])["datasets"].values()


def test_a_combined_chart_is_written(tmp_path):
    report = build("roc", "precision_recall")
    precision = report.charts["precision_recall"].pop("curves")
    report.charts["roc"]["curves"] |= precision
    assert any("Precision" in svg and "Sensitivity" in svg for svg in saved_pictures(report, tmp_path))
    for suffix in ("html", "md", "docx"):
        assert report.save(tmp_path / f"both.{suffix}").exists()


@pytest.mark.parametrize("suffix", ["md", "docx"])
def test_a_manuscript_follows_the_charts(suffix, mine, tmp_path):
    def saved(name):
        """Its text, and the content of its pictures."""
        path = report.save(tmp_path / f"{name}.{suffix}")
        if suffix == "md":
            return path.read_text("utf-8"), {file.read_bytes() for file in tmp_path.glob(f"{name}-figures/*")}
        with zipfile.ZipFile(path) as word:
            media = {word.read(part) for part in word.namelist() if part.startswith("word/media/")}
            return word.read("word/document.xml").decode(), media

    report = build("precision_recall")
    charts = report.charts["precision_recall"]
    _, first = saved("first")
    charts["curves"] = charts["curves"].properties(title="Another title")
    _, replaced = saved("replaced")
    assert (len(replaced), replaced & first) == (1, set())
    charts["readers"] = mine.properties(title="Two readers")
    text, added = saved("added")
    assert ("Two readers" in text, len(added), added > replaced) == (True, 2, True)
    del charts["curves"]
    assert saved("removed")[1] == added - replaced


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (ROOT / "docs/python.md").read_text("utf-8").partition("## Estimates and curves")[2]
    names = {"rocreport": rocreport, "ill": [0, 0, 1, 0, 1, 1]}
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", manual)), names)
    assert (names["aucs"].height, names["points"].is_empty()) == (2, False)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert (">Ann<" in page, ">AUC of each score<" in page) == (True, True)


def test_a_charts_name_must_suit_a_file(mine, tmp_path):
    report = build("roc")
    report.charts["roc"]["two/readers"] = mine
    with pytest.raises(rocreport.RocreportError, match="two/readers"):
        report.save(tmp_path / "report.html")


def test_something_other_than_a_chart_is_refused(tmp_path):
    report = build("roc")
    with pytest.raises(rocreport.RocreportError, match="readers"):
        report.charts["roc"]["readers"] = READERS
        report.save(tmp_path / "report.html")


def test_the_estimates_are_those_of_the_results(report):
    estimates = report.estimates
    assert estimates.columns[:9] == [
        "job",
        "score",
        "group",
        "measure",
        "value",
        "se",
        "low",
        "high",
        "method",
    ]
    areas = estimates.filter(job="roc", measure="auc")
    results = report.results["jobs"]["roc"]
    assert sorted(areas["group"].fill_null("")) == sorted(["", *results["groups"]] * 2)
    for row in areas.iter_rows(named=True):
        own = (results["groups"][row["group"]] if row["group"] else results)["scores"][row["score"]]
        assert [row[name] for name in ("value", "se", "low", "high")] == [
            own["auc"],
            own["auc_se"],
            *own["auc_ci"],
        ]
        assert row["method"] == "delong_logit"


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_estimate_has_one_row_that_agrees_with_the_results(name):
    estimates, jobs = built(name).estimates, built(name).results["jobs"]
    assert estimates.drop("value", "se", "low", "high", "method").is_unique().all()
    for row in estimates.filter(pl.struct("job", "score", "group", "measure").is_unique()).to_dicts():
        part = jobs[row["job"]]
        part = part.get("groups", {}).get(row["group"], {}) if row["group"] else part
        own = part.get("scores", {}).get(row["score"], {}) if row["score"] else part
        if own.get(measure := row["measure"]) is not None:
            assert row["value"] == pytest.approx(own[measure]), row
            assert [row["low"], row["high"]] == pytest.approx(own.get(f"{measure}_ci") or [None, None]), row


def test_the_roc_frame_encloses_the_auc(report):
    frame, results = report.curves["roc"]["roc"], report.results["jobs"]["roc"]
    assert frame.columns == ["score", "group", "cutoff", "false_positive_rate", "sensitivity"]
    series = frame.partition_by("score", "group", as_dict=True)
    assert len(series) == 6
    for (score, group), curve in series.items():
        x, y = curve["false_positive_rate"], curve["sensitivity"]
        own = (results["groups"][group] if group else results)["scores"][score]
        assert (x.diff() * (y + y.shift()) / 2).sum() == pytest.approx(own["auc"], abs=1e-3)


def test_a_cutoff_of_the_roc_frame_gives_its_rates(report):
    rows = pl.read_csv(TUMOURS["file"])
    ill, well = (rows.filter(diagnosis=name)["risk_full"] for name in ("malignant", "benign"))
    curve = report.curves["roc"]["roc"].filter(pl.col("group").is_null(), score="risk_full")
    for point in curve.drop_nulls("cutoff").iter_rows(named=True):
        rates = (well >= point["cutoff"]).mean(), (ill >= point["cutoff"]).mean()
        assert (point["false_positive_rate"], point["sensitivity"]) == pytest.approx(rates)
