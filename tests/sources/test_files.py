"""A table as people save it gives the result of a clean one, or a message that names the cause."""

import gzip
import json
import unicodedata

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from helpers import assert_same, refusal, result, results

from rocreport.sources.read.delimited import blocks

CLEAN = """\
état,marker,site
Guéri,0.25,a
None,1.5,b
Guéri,2.75,a
None,1200.5,b
Guéri,-3,b
None,,a
None,0.1,a
"""
ROWS = [line.split(",") for line in CLEAN.splitlines()]
JOBS = {"kind": "threshold", "by": "site"}, {"kind": "histogram", "bins": 3}


def source(path, **more):
    return {
        "file": str(path),
        "label": "état",
        "positive": "None",
        "negative": "Guéri",
        "scores": "marker",
        **more,
    }


def numbers(path, **more):
    found = results(source(path, **more), *JOBS)
    return [
        found["threshold"]["scores"],
        list(found["threshold"]["groups"].values()),
        found["histogram"]["rules"],
    ]


@pytest.fixture
def clean(tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN, "utf-8")
    return numbers(tmp_path / "clean.csv")


@pytest.fixture(params=[1, blocks.BLOCK_BYTES], ids=["in many blocks", "in one block"])
def save(request, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", request.param)

    def write(content):
        (tmp_path / "data.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "data.csv"

    return write


def each_line(change):
    return "".join(f"{change(at, line)}\n" for at, line in enumerate(CLEAN.splitlines()))


EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "semicolons and decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "quoted decimal commas": each_line(
        lambda _, line: '"' + line.replace(",", '","').replace(".", ",") + '"'
    ),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": EUROPEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "sep line": "sep=;\n" + EUROPEAN,
    "titles": "Marker study, final\nmarker\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\nNone", "\n\n,,\nNone"),
    "empty columns": each_line(lambda _, line: f",{line},,"),
    "pandas index": each_line(lambda at, line: f"{at or ''},{line}"),
    "r row names": each_line(lambda at, line: f'"{at}",{line}' if at else line),
    "case and spaces": CLEAN.upper().replace(",", " , "),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "minus sign": CLEAN.replace("-", "−"),
    **{
        f"missing {each}": CLEAN.replace(",,", f",{each},")
        for each in ("NA", "n/a", "#N/A", "NaN", ".", "null")
    },
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_as_a_clean_file(name, save, clean):
    assert numbers(save(SAME[name])) == clean


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN + "None,<0.01,a\n", 'data.csv, row 9, column "marker": "<0.01" is not a number'),
        ("Title\n\n" + CLEAN.replace("\n", "\n\n") + "None,x,a\n", 'row 19, column "marker"'),
        (CLEAN + "None,0,2,a\n", "data.csv, row 9 has 4 fields"),
        (CLEAN.replace("site", "site,Marker ").replace("a\n", "a,1\n"), 'column "marker" more than once'),
        ('état,marker,site\nNone,"1,234",a\nGuéri,7,a\n', 'row 2, column "marker": "1,234" is ambiguous'),
        (EUROPEAN + "None;0.5;a\n", "different decimal marks"),
        (CLEAN.replace("None,1.5", '"None,1.5'), "row 3 has a quote that is not closed"),
        (CLEAN.replace("marker", "markers"), 'no column "marker". Did you mean "markers"?'),
        ("", "data.csv is empty"),
        ("état,marker,site\n", "a header but no rows"),
    ],
)
def test_a_message_that_names_the_cause(content, words, save):
    assert words in refusal(source(save(content)), *JOBS)


def test_a_stray_label_never_becomes_a_negative(save):
    path = save(CLEAN + "Gueri,1,a\n")
    assert 'row 9, column "état": "Gueri" is a third label' in refusal(source(path, negative=None), "roc")
    assert result(source(path), "roc")["scores"]["marker"]["n_excluded"] == 1


def test_late_text_and_a_late_decimal_in_a_long_file(tmp_path):
    path, body = tmp_path / "long.csv", "y,x\n" + "0,1\n1,3\n" * 100_000
    path.write_text(body + "1,2.6\n")
    given = {"file": str(path), "label": "y", "scores": "x"}
    assert result(given, "threshold")["scores"]["x"]["threshold"] == 2.6
    path.write_text(body + "1,<0.01\n")
    assert "row 200002" in refusal(given, "roc")


def test_options_override(save, clean):
    assert numbers(save(CLEAN.encode("mac_roman")), encoding="mac_roman") == clean
    assert numbers(save(CLEAN.replace(",", ":")), delimiter=":") == clean
    assert numbers(save(CLEAN.replace(",,", ",-99,")), missing=-99) == clean
    path = save('y,x\n1,"1,234"\n0,7\n')
    for mark, value in ((",", 1.234), (".", 1234)):
        found = result({"file": str(path), "scores": "x", "decimal": mark}, "histogram")
        assert found["median"] == pytest.approx((value + 7) / 2)


@pytest.mark.parametrize("layout", ["records", "split", "columns", "lines", "parquet", "csv"])
@pytest.mark.parametrize("packed", [False, True])
def test_other_formats(layout, packed, tmp_path, clean):
    frame = pd.read_csv(tmp_path / "clean.csv", keep_default_na=False, na_values=[""])
    path = tmp_path / ("data." + {"lines": "jsonl", "parquet": "parquet", "csv": "csv"}.get(layout, "json"))
    if layout == "parquet":
        frame.astype({"état": "category", "marker": "float32"}).to_parquet(path)
    elif layout == "csv":
        frame.to_csv(path)
    else:
        frame.to_json(path, orient=layout.replace("lines", "records"), lines=layout == "lines")
    if packed:
        content, path = path.read_bytes(), path.with_name(f"{path.name}.gz")
        path.write_bytes(gzip.compress(content))
    assert numbers(path) == clean


def workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"strings_to_numbers": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at + 2, 1, row)
    return path


def test_workbooks(tmp_path, clean):
    path = tmp_path / "data.xlsx"
    assert numbers(workbook(path, {"Notes": [["About"]], "Data": [["Title"], [], *ROWS]})) == clean
    workbook(path, {"Old": ROWS[:4], "New": ROWS})
    assert 'several sheets that fit: "Old" and "New"' in refusal(source(path), "roc")
    assert numbers(path, sheet="new") == clean
    workbook(path, {"Data": [*ROWS, *ROWS[1:] * 200, ["None", "<0.01", "a"]]})
    assert 'sheet "Data", row 1411, column "marker"' in refusal(source(path), "roc")


def test_a_workbook_keeps_every_digit(tmp_path):
    path = workbook(tmp_path / "data.xlsx", {"Data": [["y", "x"], [1, 2.5e-12], [0, 1.5e-12]]})
    assert (
        result({"file": str(path), "label": "y", "scores": "x"}, "threshold")["scores"]["x"]["threshold"]
        == 2.5e-12
    )


@pytest.mark.parametrize("labels", [[True, False], [1.0, 0.0], ["1.0", "0"], ["TRUE", "false"]])
def test_logical_labels_need_no_positive(labels, tmp_path):
    pl.DataFrame({"y": labels, "x": [2, 1]}).write_parquet(path := tmp_path / "data.parquet")
    assert result({"file": str(path), "label": "y", "scores": "x"}, "roc")["scores"]["x"]["auc"] == 1


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "json", "csv.gz"])
def test_a_damaged_file(suffix, tmp_path):
    (path := tmp_path / f"data.{suffix}").write_bytes(b"PK\x03\x04 not what it says")
    assert path.name in refusal(source(path), "roc")


def test_where_keeps_rows_and_refuses_a_typo(save):
    path = save(CLEAN)
    assert result(source(path, where={"site": "B"}), "roc")["scores"]["marker"]["n_positive"] == 2
    assert 'no row with "c"' in refusal(source(path, where={"site": ["a", "c"]}), "roc")


def test_json_keeps_mixed_records(tmp_path, clean):
    records = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    records[0]["marker"] = 0.25
    (path := tmp_path / "data.json").write_text(json.dumps({"name": "study", "rows": records}))
    assert_same(numbers(path), clean)


def test_vega_sets_offline(monkeypatch):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr("urllib.request.urlopen", offline)
    assert result({"vega": "cars"}, "histogram", column="Horsepower")["n"] == 400
    assert "iris" in refusal({"vega": "movies"}, {"kind": "histogram", "column": "x"})
