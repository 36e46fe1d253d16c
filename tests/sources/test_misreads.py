"""Ordinary files that could be misread without a word, or refused without need."""

import multiprocessing
import re
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path
from statistics import NormalDist
from zipfile import ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from helpers import codes, python, refusal, result, results, typed

import rocreport
from rocreport.base.encoding import decode
from rocreport.base.errors import SpecError
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.source import SourceOptions
from rocreport.sources.read.delimited import blocks
from rocreport.sources.read.files import find_parts
from rocreport.sources.read.formats import FileReader
from rocreport.sources.shape.totals import Totals

Y = [0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1]
P = [0.05, 0.1, 0.2, 0.25, 0.3, 0.45, 0.5, 0.6, 0.7, 0.75, 0.9, 0.97]
ROWS = "".join(f"c{at},{y},{p}\n" for at, (y, p) in enumerate(zip(Y, P, strict=True)))
RIGHT = (6, 6, pytest.approx(28 / 36))


@pytest.fixture(params=[1, blocks.BLOCK_BYTES], ids=["in many blocks", "in one block"])
def table(request, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", request.param)

    def save(content, **more):
        (tmp_path / "t.csv").write_text(content, "utf-8")
        return {"file": str(tmp_path / "t.csv"), "label": "y", "scores": "p", **more}

    return save


def sizes(source):
    found = next(iter(result(source, "roc")["scores"].values()))
    return found["n_positive"], found["n_negative"], found["auc"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "title: CSF Aβ42",
        "y,≥5\n0,1\n1,2\n",
        "cost,€\n1,2\n",
        "# encoding: cp1252\na: é",
        "a,b\n" * 700_000 + "Café",
    ],
    ids=len,
)
def test_text_is_decoded_as_it_was_encoded(text, encoding):
    text = text.encode(encoding, "ignore").decode(encoding)
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "Total,,5.77\n"),
        ("", ",Total,5.8\n"),
        ("", ",6,5.77\n"),
        ("", ",Grand total,0.48\n"),
        (",TOTAL,5.77\n", ""),
        ("", "\n,Sum,5.77\n,Mean,0.481\n,SD,0.3\n"),
        ("", ",,5.77\n,,0.48\n"),
        ("", ",Mean,0.48\n,Total,5.77\n,Source: our lab,\n"),
        ("", ",Total,5.77\n" + ROWS + ",Total,5.77\n,Grand total,11.54\n"),
    ],
)
def test_totals_are_left_out_of_every_job(before, after, table):
    copies = 1 + (ROWS in after)
    source = table(f"id,y,p\n{before}{ROWS}{after}", positive=1, negative="rest")
    jobs = results(source, "roc", "histogram")
    found = jobs["roc"]["scores"]["p"]
    assert (found["n_negative"], found["n_dropped"], jobs["histogram"]["n"]) == (6 * copies, 0, 12 * copies)
    assert all("total-row" in codes(job) for job in jobs.values())


@pytest.mark.parametrize(
    ("last", "n"), [("5.77", 12), ("5.8", 12), ("5.77\n0.4808", 12), ("5.5", 13), ("0.48", 13)]
)
def test_a_total_without_labels(last, n, table):
    source = table("p\n" + "".join(f"{p}\n" for p in P) + last, label=None)
    assert result(source, "histogram")["n"] == n


@pytest.mark.parametrize(
    ("y", "p"),
    [
        ([0, 0, 1], [1, 2, 3]),
        ([0, 1, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6, 21]),
        ([0, 0, 0, 0, 0, 0, 1], [1, 2, 3, 4, 5, 6, 21]),
        (["total", "part", "none", "total", "part", "total"], [3, 1, 1, 5, 2, 6]),
        (["good", "poor", "good", "poor", "average"], [1, 2, 3, 4, 9]),
    ],
)
def test_cases_that_only_resemble_a_total(y, p):
    assert result(typed(y, p=p), "histogram")["n"] == len(y)


def test_a_total_of_few_values():
    assert result({"columns": {"x": [1.5, 2, 7, 4, 14.5]}, "scores": "x"}, "histogram")["n"] == 4


def test_chance_seldom_makes_a_total():
    random, column = np.random.default_rng(0), Column("x", (), numeric=True)
    draws = [
        random.normal(size=20),
        random.lognormal(size=20),
        random.poisson(1, 20),
        random.integers(-3, 4, 20),
    ]
    tables = [random.permutation(each).round(at % 3) for each in draws for at in range(40)]
    for x in tables:
        ((_, totals),) = Totals(None, [], [column]).sorted_out([Rows(pl.DataFrame({"_x": x}), ["t"])])
        assert not totals.any()


def test_one_decimal_comma_multiplies_nothing(table):
    text = 'y,p\n0,1.201\n1,"2,8"\n1,4.001\n'
    assert '"2,8" and "1.201" use different decimal marks' in refusal(table(text), "roc")
    assert result(table(text, decimal=","), "histogram")["median"] == 1201


def test_typed_numbers_ignore_the_decimal_mark(tmp_path):
    (tmp_path / "t.json").write_text('{"p": [1.201, "2,8", 4.001]}')
    cells = {"p": [1.201, "2,8", 4.001]}
    for more in ({}, {"decimal": ","}):
        for source, frame in (
            ({"file": str(tmp_path / "t.json")}, None),
            ({"columns": cells}, None),
            ({}, pd.DataFrame(cells)),
        ):
            assert (
                results(source | more | {"scores": "p"}, "histogram", frame=frame)["histogram"]["median"]
                == 2.8
            )


def test_rows_of_differing_lengths(table):
    found = result(table("y,p,note\n0,50\n\n0,100\n1,1,050\n"), "roc")
    (message,) = (each["message"] for each in found["notes"] if each["code"] == "ragged-rows")
    assert "have 2 fields, but another has 3" in message
    assert "ragged-rows" not in codes(result(table('y,p,note\n0,50,"a,b"\n\n1,100,\n'), "roc"))


def test_whole_numbers_too_long_for_a_float(table):
    assert "digits-lost" in codes(result(table(f"y,p\n0,{2**60}\n1,{2**60 + 1}\n"), "roc"))
    assert "digits-lost" not in codes(result(table(f"y,p\n0,{2**60}\n1,{2**61}\n"), "roc"))


def test_another_spelling_of_positive_is_not_among_the_rest(table):
    source = table("y,p\n0,1\n1,2\nTRUE,3\n", positive=1, negative="rest")
    assert '"TRUE" looks like another spelling of "1"' in refusal(source, "roc")


@pytest.mark.parametrize("start", ["x^2,y,p\n", "id,y,Model\n,,p\n"])
def test_odd_first_lines(start, table):
    assert sizes(table(start + ROWS)) == RIGHT


def test_a_quote_is_no_delimiter(table):
    assert sizes(table('sep="\nid,y,p\n' + ROWS)) == RIGHT


def test_a_source_that_no_job_reads_a_column_of(table):
    source = table("id,y,p\n" + ROWS, label=None, scores=None)
    assert "no rows" not in refusal(source, {"kind": "histogram", "column": "p", "bns": 3})


@pytest.mark.parametrize(
    ("cells", "options", "numbers"),
    [
        (["1.200", "2.500", "980", "NA"], {}, [1.2, 2.5, 980, np.nan]),
        (["1.200", "2.500", "980", '"1.234,5"'], {}, [1200, 2500, 980, 1234.5]),
        (["1.200", "2.500", "980", "7"], {"decimal": ","}, [1200, 2500, 980, 7]),
        (["0.25", "0.5", "1e-3", "5%"], {}, [0.25, 0.5, 0.001, 0.05]),
        (["1", "2", "-9", "lost"], {"missing": ["-9", "lost"]}, [1, 2, np.nan, np.nan]),
    ],
)
def test_a_last_cell_decides_how_the_earlier_blocks_are_read(table, cells, options, numbers):
    path = Path(table("y,p\n" + "".join(f"{at % 2},{cell}\n" for at, cell in enumerate(cells)))["file"])
    options, column = SourceOptions(**options), Column("p", (), numeric=True)
    (rows,) = FileReader(path, "t.csv", options).read([column])
    np.testing.assert_array_equal(replace(rows, options=options).numbers(column), numbers)


def test_dots_beside_semicolons_may_group_thousands(table):
    assert "ambiguous" in refusal(table("y;p\n0;980\n1;1.200\n0;870\n1;2.500\n"), "roc")


def test_twin_columns_with_a_word_for_missing_are_one_column(table):
    assert sizes(table("y,p,p\n0,1,1\n1,2,2\n1,none,none\n")) == (1, 1, 1)


def test_a_usual_word_for_missing_can_mean_indeterminate(table):
    source = table("id,y,p\n" + ROWS + "d,1,NA\ne,0,\n", scores={"p": {"indeterminate": "NA"}})
    assert result(source, "threshold")["scores"]["p"]["n_indeterminate"] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak memory from /proc.")
def test_a_wide_table_takes_little_memory(tmp_path):
    path = tmp_path / "wide.csv"
    path.write_text(
        ",".join(["y", "p", *map("c{}".format, range(2000))])
        + "\n"
        + "".join(f"{at % 2},{at}{',0.25' * 2000}\n" for at in range(100))
    )
    # `ru_maxrss` would start at the peak of the process that runs the tests.
    script = "from rocreport.cli import main\ntry: main()\nfinally: print(open('/proc/self/status').read())"
    (tmp_path / "spec.yaml").write_text(
        "sources: {t: {file: wide.csv, label: y, scores: p}}\njobs: [{kind: roc}]"
    )
    done = python("-c", script, "validate", tmp_path / "spec.yaml")
    assert done.returncode == 0, done.stderr
    assert int(re.search(r"VmHWM:\s*(\d+) kB", done.stdout)[1]) < 600 * 1024


@pytest.fixture
def workbook(tmp_path):
    def save(rows, change=lambda book, sheet: None, **more):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "d/m/yy"}) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
            change(book, sheet)
        return {"file": str(tmp_path / "t.xlsx"), "label": "y", "scores": "p", **more}

    return save


CELLS = [["y", "p"], *zip(Y, P, strict=True)]


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(workbook):
    for more in ({}, {"decimal": ","}):
        assert (
            result(workbook([["y", "p"], [0, 1.201], [1, "2,8"], [1, 4.001]], **more), "histogram")["median"]
            == 2.8
        )
    assert 'both "1.1" and "1.10"' in refusal(workbook([["y", "p"], ["1.1", 1], ["1.10", 2]]), "roc")
    long = [["y", "p"], [f"{2**60}", 1], [f"{2**60 + 1}", 2]]
    assert sizes(workbook(long, positive=f"{2**60 + 1}")) == (1, 1, 1)


def test_merged_cells_and_hidden_rows(workbook):
    def change(book, sheet):
        sheet.write("D1", "site")
        sheet.merge_range("D2:D7", "a")
        sheet.merge_range("D8:D13", "b")
        sheet.set_row(2, options={"hidden": True})

    job = result(workbook(CELLS, change, where={"site": "a"}), "roc")
    assert (job["scores"]["p"]["n_negative"], "hidden-rows" in codes(job)) == (4, True)


@pytest.mark.parametrize("score", ["p", "Old p"])
def test_a_header_of_two_rows(score, workbook):
    def change(book, sheet):
        sheet.merge_range("B1:B2", "y")
        sheet.merge_range("C1:D1", "Old")
        sheet.write_row("C2", ["p", "q"])

    assert sizes(workbook([[], [], *CELLS[1:]], change, scores=score)) == RIGHT


def test_dates_hidden_sheets_and_new_errors_in_a_workbook(workbook):
    def change(book, sheet):
        sheet.write_column("D1", ["day", *[date(2024, 1, 1)] * 11, date(2024, 1, 2)])
        sheet.write_formula("E2", "=1/0", None, "#DIV/0!")
        (copy := book.add_worksheet()).write_row(0, 0, ["y", "p", "day"])
        copy.very_hidden()

    source = workbook(CELLS, change, where={"day": "2024-01-01"})
    with ZipFile(source["file"]) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(source["file"], "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(b"#DIV/0!", b"#SPILL!"))
    assert sizes(source)[:2] == (5, 6)


def test_a_folder_hides_no_part(tmp_path):
    for name in ("parts/part-2.csv", "parts/part-10.csv", "elsewhere/part-11.csv", "parts/README.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("id,y,p\n" + ROWS)
    (tmp_path / "parts/year").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "parts")
    source = {"file": str(tmp_path / "parts"), "label": "y", "scores": "p"}
    assert [each.stem for each in find_parts("parts", tmp_path)] == ["part-2", "part-10", "part-11"]
    assert "files-skipped" not in codes(result(source, "roc"))
    (tmp_path / "parts/extra.dat").touch()
    assert "files-skipped" in codes(result(source, "roc"))
    (tmp_path / "parts/part-3.dat").touch()
    assert '"part-3.dat" looks like a part' in refusal(source, "roc")
    (tmp_path / "parts/part-4.csv").symlink_to("gone")
    for name in ("parts", "parts/*.csv"):
        assert '"part-4.csv" is a link to something' in refusal(
            source | {"file": str(tmp_path / name)}, "roc"
        )


def test_a_flipped_bit_in_parquet_is_no_traceback(tmp_path):
    pl.DataFrame({"y": list(map(str, Y)), "p": P}).write_parquet(
        path := tmp_path / "t.parquet", compression="uncompressed"
    )
    whole, refused = path.read_bytes(), 0
    for at in range(4, len(whole), 3):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        try:
            list(FileReader(path, "t", SourceOptions()).read([Column("y", ()), Column("p", ())]))
        except* SpecError:
            refused += 1
    assert refused > 10


def test_a_frame_may_repeat_a_column_that_is_unused_or_the_same():
    frame = pd.DataFrame(zip(Y, P, P, P, Y, strict=True), columns=["y", "p", "p", "q", "q"])
    assert results({"label": "y", "scores": "p"}, "roc", frame=frame)["roc"]["scores"]["p"]["auc"] == RIGHT[2]
    with pytest.raises(rocreport.RocreportError, match='"q" more than once'):
        results({"label": "y", "scores": "q"}, "roc", frame=frame)


def test_duckdb_needs_no_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = sys.modules["pandas"] = None
import duckdb, rocreport
rows = duckdb.sql("select i % 2 as y, i / 10 as p, 'a' as site from range(10) t(i)")
source = {"label": "y", "scores": "p", "where": {"site": "a"}}
report = rocreport.build({"sources": {"t": source}, "jobs": [{"kind": "roc"}]}, {"t": rows})
print(report.results["jobs"]["roc"]["scores"]["p"]["auc"])
"""
    done = python("-c", script)
    assert float(done.stdout or "nan") == pytest.approx(0.6), done.stderr


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_fork_is_told_what_to_do():
    script = """
import os, rocreport
spec = {"sources": {"t": {"columns": {"p": [1, 2]}, "scores": "p"}}, "jobs": [{"kind": "histogram"}]}
rocreport.build(spec)
if os.fork() == 0:
    try:
        rocreport.build(spec)
    except rocreport.RocreportError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert 'get_context("spawn")' in python("-c", script, timeout=120).stdout


@pytest.mark.parametrize("word", ["Total", "All"])
def test_counts_for_all_sites_together_are_totals(word, table):
    sites = {"A": [20, 5, 4, 40], "B": [24, 3, 6, 38], word: [44, 8, 10, 78]}
    cells = ("1,1", "1,0", "0,1", "0,0")
    rows = [f"{site},{cell},{n}\n" for site in sites for cell, n in zip(cells, sites[site], strict=True)]
    assert sizes(table("site,y,p,n\n" + "".join(rows), count="n"))[:2] == (52, 88)


def test_a_fitted_model_and_its_loss_keep_classes_apart_by_letter_case():
    table = typed(["a", "a", "a", "A", "A", "A"], x=[1, 2, 3, 3, 4, 5]) | {"match": "exact"}
    sources = {"rows": table | {"positive": "A"}, "model": {"fit": {"of": "rows", "score": "x"}}}
    job = {"kind": "bayes", "source": "model", "loss": {"a": {"A": np.e}, "A": {"a": 1}}}
    jobs = rocreport.build({"sources": sources, "jobs": [job, {"kind": "roc", "source": "model"}]}).results[
        "jobs"
    ]
    # Normal classes at 2 and 4 with sd 1, and a false "A" that costs e times as much.
    assert jobs["bayes"]["boundaries"] == pytest.approx([3.5])
    assert jobs["roc"]["scores"]["x"]["auc"] == pytest.approx(NormalDist().cdf(2**0.5))


def test_a_cutoff_is_the_level_of_its_own_letter_case():
    table = typed([0, 0, 1, 0, 1, 1], x=["a", "a", "a", "A", "A", "B"])
    table |= {"match": "exact", "scores": {"x": {"levels": ["a", "A", "B"]}}}
    assert result(table, "threshold", cutoff="A")["scores"]["x"]["sensitivity"] == pytest.approx(2 / 3)
