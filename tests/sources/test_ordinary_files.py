"""Codes for no value, and ordinary files that a reader could stumble over."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from helpers import refusal, result, tied_sample, typed
from sklearn.metrics import roc_auc_score

Y, P = tied_sample(1, 60)
AUC = pytest.approx(roc_auc_score(Y, P))


def auc(source, **more):
    source = source if isinstance(source, dict) else {"file": str(source), "label": "y", "scores": "p"}
    return result(source | more, "roc")["scores"]["p"]["auc"]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (P, [-999, -999]),
        (P, [-999]),
        (P, [-1, -1]),
        (P, [9, 9]),
        (P, [-999, -998]),
        (P, [-2, -2, -1, -1]),
        (P, [999.9]),
        (P, [-9.99, -9.99]),
        (P * 99.5, [-1, -1]),
        (np.unique(P, return_inverse=True)[1] / 1, [-9, -9]),
        (P * 400, [-99, -99]),
        (P * 40, [999, 999]),
    ],
)
def test_a_far_off_code_is_refused_and_its_remedy_works(values, codes):
    source = typed([*Y, *[1] * len(codes)], p=[*values, *codes])
    assert f"`missing: [NA, {codes[0]}]`" in refusal(source, "roc")
    assert auc(source, missing=["NA", *set(codes)]) == AUC
    kept = roc_auc_score(source["columns"]["y"], source["columns"]["p"])
    assert auc(source, scores={"p": {"limits": "rank"}}) == pytest.approx(kept)


@pytest.mark.parametrize(
    "values",
    [
        [*P, 2.07, 2.07],
        [*P, 50, 0.5],
        [*(P * 1000), 999, 999],
        [*(P * 7).round(), 9, 9],
        [*(P * 4 - 2), -9, -9],
    ],
)
def test_true_extremes_are_no_codes(values):
    assert auc(typed([*Y, 1, 0], p=values)) == pytest.approx(roc_auc_score([*Y, 1, 0], values))


@pytest.mark.parametrize("suffix", ["sav", "dta"])
@pytest.mark.parametrize("missing", [[8, 9], ["unknown", "Not done"], [8, "not done"]])
def test_missing_matches_a_labelled_code_by_number_or_label(suffix, missing, tmp_path):
    frame = pd.DataFrame({"y": [*Y, 8, 1, 0], "p": [*P, 0.5, 9, 9]})
    labels = {"y": {0: "Well", 1: "Ill", 8: "Unknown"}, "p": {9: "Not done"}}
    getattr(pyreadstat, f"write_{suffix}")(
        frame, path := tmp_path / f"t.{suffix}", variable_value_labels=labels
    )
    assert auc(path, positive="Ill", negative="rest", missing=missing) == AUC


def test_a_code_labelled_like_a_missing_value_is_missing(tmp_path):
    frame = pd.DataFrame({"y": [*Y, 1], "p": [*(P * 100).round() - 2, 7.5]})
    pyreadstat.write_sav(
        frame, path := tmp_path / "t.sav", variable_value_labels={"p": {7.5: "N/A", 0: "None"}}
    )
    assert auc(path) == AUC


def test_an_encoding_under_its_python_name(tmp_path):
    frame = pd.DataFrame({"y": np.where(Y, "n#", "non"), "p": P})
    pyreadstat.write_xport(frame, path := tmp_path / "t.xpt")
    path.write_bytes(path.read_bytes().replace(b"n#", "né".encode("latin-1")))
    assert auc(path, positive="né", encoding="latin-1") == AUC
    assert "Name its encoding" in refusal({"file": str(path), "label": "y", "scores": "p"}, "roc")


def test_arrow_in_stream_format(tmp_path):
    pl.DataFrame({"y": Y, "p": P}).write_ipc_stream(tmp_path / "t.arrow")
    assert auc(tmp_path / "t.arrow") == AUC


@pytest.mark.parametrize("classes", [np.array([0, 1]), np.array(["a", "b"], object), np.array(3)])
def test_an_archive_with_arrays_that_are_no_columns(classes, tmp_path):
    np.savez(path := tmp_path / "t.npz", classes=classes, y=Y, p=P)
    assert auc(path) == AUC
    assert '"classes"' in refusal({"file": str(path), "label": "y", "scores": "classes"}, "roc")


@pytest.fixture
def workbook(tmp_path):
    def save(saved, total=None):
        """The scores are in column B, and formulas with these saved values in C."""
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["y", "p", "twice"])
            for row, (y, p, value) in enumerate(zip(Y, P, saved, strict=True), 1):
                sheet.write_row(row, 0, [y, p])
                sheet.write_formula(row, 2, f"=2*B{row + 1}", None, value)
            if total is not None:
                sheet.write(61, 0, total)
                sheet.write_formula(61, 1, "=SUM(B2:B61)", None, "")
        return {"file": str(tmp_path / "t.xlsx"), "label": "y", "scores": "p"}

    return save


@pytest.mark.parametrize("saved", ["", 0])
def test_formulas_without_saved_values(saved, workbook):
    source = workbook([saved] * 60)
    assert 'row 2, column "twice": this formula has no saved value' in refusal(
        source | {"scores": "twice"}, "roc"
    )
    assert auc(source) == auc(workbook([saved] * 60, "")) == auc(workbook([saved] * 60, "Total")) == AUC


def test_formulas_with_saved_values_and_one_that_waits_for_data(workbook):
    source = workbook(["#GETTING_DATA", 0, *P[2:]]) | {"scores": "twice"}
    assert b"#GETTING_DATA" in ZipFile(source["file"]).read("xl/worksheets/sheet1.xml")
    found = result(source, "roc")["scores"]["twice"]
    assert (found["n_dropped"], found["auc"]) == (1, pytest.approx(roc_auc_score(Y[1:], [0, *P[2:]])))
