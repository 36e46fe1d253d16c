"""What a chart shows once it is drawn."""

import re

import numpy as np
import pytest
from helpers import TUMOURS, spec_of, typed

import rocreport
from rocreport.charts.vega_lite import serialise
from rocreport.writers.pictures import render

SCORES = TUMOURS | {"scores": ["mean_radius", "mean_texture", "risk_full"]}


def drawn(source, job, name):
    chart = rocreport.build(spec_of(source, job)).charts[job["kind"]][name]
    return render.convert(serialise(chart), "svg").result()


@pytest.mark.parametrize("size", [10, 25])
def test_a_matrix_names_every_class_on_both_axes(size):
    names = [f"c{k}" for k in range(size)]
    source = typed(names * 2, called=np.roll(names * 2, 1)) | {"scores": None}
    picture = drawn(source, {"kind": "multiclass", "predicted": "called"}, "confusion")
    assert sorted(re.findall(r'opacity="1">(c\d+)<', picture)) == sorted(names * 2)


def test_a_calibration_has_its_band_its_two_classes_and_one_legend():
    picture = drawn(SCORES, {"kind": "calibration", "scores": "risk_full"}, "curve")
    assert (picture.count("mark-area"), picture.count('role-legend"')) == (3, 1)


def test_the_first_curve_of_any_chart_is_solid():
    later = {"kind": "precision_recall", "scores": ["risk_full", "mean_texture"]}
    chart = rocreport.build(spec_of(SCORES, "roc", later)).charts["precision_recall"]["curves"]
    assert chart.to_dict()["layer"][0]["encoding"]["strokeDash"]["scale"]["range"] == [[1, 0], [8, 3]]
