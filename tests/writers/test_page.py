"""The page as a file, and the Python interface that writes it."""

import csv
import io

import altair as alt
import numpy as np
import polars as pl
import pytest
from helpers import TUMOURS, python, spec_of

import rocreport
from rocreport.results.table import Table
from rocreport.results.text import Estimate
from rocreport.writers.tables import to_csv

RADIUS = TUMOURS | {"scores": "mean_radius"}


@pytest.fixture
def page(tmp_path):
    def save(spec, data=None, **options):
        return rocreport.build(spec, data).save(tmp_path / "a.html", **options).read_text("utf-8")

    return save


def test_a_large_table_makes_a_small_page_without_its_other_columns(page):
    random = np.random.default_rng(0)
    risks = random.beta(1, 5, 400_000)
    frame = pl.DataFrame({"y": random.random(400_000) < risks, "p": risks, "name": "A. Secret"})
    jobs = "roc", "threshold", "precision_recall", "calibration"
    text = page(spec_of({"label": "y", "scores": "p"}, *jobs), {"data": frame})
    assert len(text.encode()) < 1_500_000
    assert "Secret" not in text
    assert text.count('id="vega"') == 1


def test_static_has_no_script_and_names_no_folder(page):
    text = page(spec_of(RADIUS, "threshold"), static=True)
    assert "<script" not in text
    assert "default-src &#39;none&#39;" in text
    assert "detects 161 of the 212 rows labelled malignant" in text
    assert "specs/data" not in text


def test_theme_and_templates(page, tmp_path):
    (logo := tmp_path / "logo.svg").write_text("<svg/>")
    (tmp_path / "report.html").write_text(
        '{% extends "base/report.html" %}{% block footer %}Ours: {{ title }}{% endblock %}'
    )
    theme = {
        "colors": {"Mean_radius": "#123"},
        "font": "Georgia, serif",
        "logo": str(logo),
        "css": "h1 > a {top: 0}",
    }
    text = page(spec_of(RADIUS, "roc", theme=theme, title="<T>"), templates=tmp_path)
    for part in (
        'stroke="#112233"',
        'font-family="Georgia',
        "data:image/svg+xml;base64",
        "h1 > a {top: 0}",
        "Ours: &lt;T&gt;",
    ):
        assert part in text


def test_a_bad_template_is_named_with_its_line(page, tmp_path):
    (tmp_path / "table.html").write_text("\n{{ tabel.title }}")
    with pytest.raises(rocreport.RocreportError, match=r"table\.html:2"):
        page(spec_of(RADIUS, "scorecard"), templates=tmp_path)


def test_csv_keeps_formulas_as_text_and_numbers_whole():
    table = Table("t", "T", ["=A", "B"], [["=1+1", Estimate(-1 / 3, (-1, 0.5))], ["@x", None]])
    assert list(csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig")))) == [
        ["'=A", "B", "B, low", "B, high"],
        ["'=1+1", repr(-1 / 3), "-1", "0.5"],
        ["'@x", "", "", ""],
    ]


def test_charts_are_valid_altair_and_can_be_restyled(example, tmp_path):
    for name in ("tumours", "iris", "bayes_decision"):
        for charts in example(name)[0].charts.values():
            assert all("layer" in chart.to_dict(validate=True) for chart in charts.values())
    report = rocreport.build(spec_of(RADIUS, "roc"))
    chart = report.charts["roc"]["curves"]
    assert isinstance(chart, alt.LayerChart)
    report.charts["roc"]["curves"] = chart.properties(title="Restyled").configure_axis(gridColor="#abcdef")
    text = report.save(tmp_path / "a.html", static=True).read_text("utf-8")
    assert "Restyled" in text
    assert "#abcdef" in text


def test_altair_settings_are_neither_changed_nor_obeyed(tmp_path):
    script = f"""
import altair as alt
def state(): return alt.theme.active, alt.theme.names(), alt.data_transformers.options, alt.renderers.active
before = state()
import rocreport
def page(): return rocreport.build({spec_of(RADIUS, "roc")!r}).save("a.html").read_bytes()
first = page()
print(state() == before, alt.theme.enable("dark") and page() == first)
"""
    assert python("-c", script, cwd=tmp_path).stdout == "True True\n"
