"""The shapes that predictions are saved in all read as the plain table does."""

import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from helpers import codes, refusal, result, results

from rocreport.sources.catalog import Catalog
from rocreport.sources.options.source import SourceOptions
from rocreport.sources.study.reporting import provenance

Y = [0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1]
P = [0.05, 0.1, 0.2, 0.25, 0.3, 0.45, 0.5, 0.6, 0.7, 0.75, 0.9, 0.95]
TABLE = pl.DataFrame({"id": [f"c{at}" for at in range(12)], "y": Y, "p": P})
RIGHT = (6, 6, pytest.approx(28 / 36))


@pytest.fixture
def save(tmp_path):
    def write(content, name="t.csv", **more):
        text = content.write_csv() if isinstance(content, pl.DataFrame) else content
        (tmp_path / name).write_text(text, "utf-8")
        return {"file": str(tmp_path / name), "label": "y", "scores": "p", **more}

    return write


def sizes(source, frame=None):
    found = next(iter(results(source, "roc", frame=frame)["roc"]["scores"].values()))
    return found["n_positive"], found["n_negative"], found["auc"]


def note(source, code):
    (message,) = (each["message"] for each in result(source, "roc")["notes"] if each["code"] == code)
    return message


@pytest.mark.parametrize("line", ["{},{},{}", "{};{};{}", "{}\t{}\t{}", "  {}  {} \t{} ", "{},{},{},"])
def test_a_file_without_a_header(line, save):
    text = "".join(line.format(*row) + "\n" for row in TABLE.rows())
    assert sizes(save(text, names=["id", "y", "p"])) == RIGHT
    assert (
        sizes(save("# made today\nid,y,p\n" + TABLE.write_csv(include_header=False), names=TABLE.columns))
        == RIGHT
    )
    assert "`names` has 5 names" in refusal(save(text, names=list("aypbc")), "roc")
    for columns in ({}, {"label": "0", "scores": "0.05"}):
        assert "seems to have no header" in refusal(save(text, **columns), "roc")


@pytest.mark.parametrize(
    ("header", "columns"), [("0,1", ("0", "1")), ("y,2024", ("y", "2024")), ("# y p", ("y", "p"))]
)
def test_a_header_of_numbers_or_in_a_comment(header, columns, save):
    rows = TABLE.drop("id").write_csv(include_header=False, separator=" " if "#" in header else ",")
    assert sizes(save(f"{header}\n{rows}", label=columns[0], scores=columns[1])) == RIGHT


def test_a_file_for_each_class(save):
    def of(label):
        return save(
            "".join(f"{p}\n".replace(".", ",") for y, p in zip(Y, P, strict=True) if y == label),
            f"{label}.txt",
        )

    source = {
        "files": {"no": of(0)["file"], "yes": of(1)["file"]},
        "names": "p",
        "positive": "yes",
        "scores": "p",
    }
    assert sizes(source) == RIGHT
    assert "count twice" in refusal(source | {"files": {"no": of(0)["file"], "yes": of(0)["file"]}}, "roc")
    assert "files.no: There is no table" in refusal(source | {"files": {"no": "a", "yes": "b"}}, "roc")


def test_a_join(save):
    def joined(own, truth, on="id", **more):
        return save(own, join={"file": save(truth, "truth.csv")["file"], "on": on}, **more)

    scores, truth = TABLE.drop("y"), TABLE.drop("p").reverse()
    assert sizes(joined(scores, truth)) == RIGHT
    assert "rows-unmatched" not in codes(result(joined(scores, truth), "roc"))
    assert sizes(joined(scores, truth.rename({"id": "case"}), {"id": "case"})) == RIGHT
    assert sizes(joined(TABLE, truth)) == RIGHT
    message = note(joined(scores[1:], truth[1:]), "rows-unmatched")
    assert "1 row of t.csv without a match in truth.csv" in message and "c11" not in message
    assert 'truth.csv, row 14, column "id": the key "c11" occurs twice' in refusal(
        joined(scores, pl.concat([truth, truth[0]])), "roc"
    )
    assert 'truth.csv, row 3, column "y": "7" is a third label' in refusal(
        joined(scores, truth.with_columns(truth["y"].scatter(1, 7))), "roc"
    )
    assert "No row of t.csv has a match" in refusal(
        joined(scores, truth.with_columns(id="x" + pl.col("id"))), "roc"
    )
    assert 'nor truth.csv has a column "q"' in refusal(joined(scores, truth, scores="q"), "roc")
    submission = scores.rename({"p": "y"})
    assert "Write `join.y`" in refusal(joined(submission, truth, scores="y"), "roc")
    assert sizes(joined(submission, truth, scores="y", label="join.y")) == RIGHT


def test_streamed_parts_are_joined_and_accounted_for(save, tmp_path):
    (tmp_path / "parts").mkdir()
    for at, part in enumerate(TABLE.drop("y").iter_slices(5)):
        save(part, f"parts/{at}.csv")
    truth = TABLE.drop("p").with_columns(site=pl.Series(["a"] * 9 + ["b", None, "a"]))[1:]
    join = {"file": save(truth, "truth.csv")["file"], "on": "id"}
    source = {
        "file": str(tmp_path / "parts"),
        "label": "y",
        "scores": "p",
        "join": join,
        "where": {"site": "a"},
    }
    for more in ({}, {"round": 2}):
        catalog = Catalog({"t": SourceOptions(**source, **more)}, tmp_path, 0, {}, {})
        table = catalog.table("t")
        kept, log = table.size(), table.columns.store.log
        assert (kept, log.n_dropped) == (9, 1)
        assert provenance.facts(table, [])[0][1].startswith("9 of 12 read")
        assert log.losses == [
            ("without a match in truth.csv", 1),
            ("whose site is not a", 1),
            ("without a value of site", 1),
        ]
        assert "Only rows whose site is a were used." in provenance.of_columns(table).methods


@pytest.mark.parametrize(
    ("where", "loss"),
    [
        ({"p": {"from": 0.2, "below": 0.9}}, ("whose p is below 0.2 or at least 0.9", 4)),
        ({"p": {"above": 0.2, "to": 0.9}}, ("whose p is at most 0.2 or above 0.9", 4)),
        ({"day": {"from": "2024-01-03"}}, ("whose day is before 2024-01-03", 2)),
        ({"site": ["a", "b"]}, ("whose site is not a or b", 4)),
    ],
)
def test_rows_outside_a_condition_are_described_by_what_they_have(where, loss, save, tmp_path):
    days = pl.Series([f"2024-01-{day:02}" for day in range(1, 13)])
    source = save(TABLE.with_columns(day=days, site=pl.Series(list("abc" * 4))))
    options = SourceOptions(file=source["file"], label="y", scores="p", where=where)
    table = Catalog({"t": options}, tmp_path, 0, {}, {}).table("t")
    assert (table.size(), table.columns.store.log.losses) == (12 - loss[1], [loss])


def test_keys_that_are_only_the_same_number_stay_apart(save):
    truth = save("id,y\n1,0\n01,1\n2.0,0\n", "truth.csv")["file"]
    assert sizes(save("id,p\n01,0.9\n1,0.1\n2,0.2\n", join={"file": truth, "on": "id"})) == (1, 2, 1)


WIDE = TABLE.with_columns(q=pl.Series(P).shuffle(1), site=pl.Series(["a", "b", "a"] * 4))
LONG = WIDE.unpivot(["p", "q"], index=["id", "y", "site"]).sample(fraction=1, shuffle=True, seed=2)
PIVOT = {"scores": ["p", "q"], "long": {"id": "id", "name": "variable", "value": "value"}}


@pytest.mark.parametrize("where", [{}, {"site": "a"}, {"q": {"above": 0.1}}])
def test_long_format_keeps_the_pairs(where, save):
    wide = result(save(WIDE, scores=["p", "q"], where=where), "roc")
    long = result(save(LONG, **PIVOT, where=where), "roc")
    assert long["scores"] == wide["scores"]
    assert long["comparisons"][0]["p"] == pytest.approx(wide["comparisons"][0]["p"])


def test_long_format_is_checked(save):
    twice = pl.concat([LONG.with_columns(seed=1), LONG.with_columns(seed=2, value=0.5)])
    assert "has a second row for" in refusal(save(twice, **PIVOT), "roc")
    assert sizes(save(twice, **PIVOT, where={"seed": 1})) == RIGHT
    flipped = LONG.with_columns(LONG["y"].clone().scatter(0, 1 - LONG["y"][0]))
    assert f'the id "{LONG["id"][0]}" has' in refusal(save(flipped, **PIVOT), "roc")
    assert 'Did you mean "p"' in refusal(save(LONG, **PIVOT | {"scores": "pp"}), "roc")
    gap = result(save(LONG.filter((pl.col("id") != "c0") | (pl.col("variable") == "q")), **PIVOT), "roc")
    assert [each["n_dropped"] for each in gap["scores"].values()] == [1, 0]
    truth = {"file": save(TABLE.drop("p"), "truth.csv")["file"], "on": "id"}
    assert sizes(save(LONG.drop("y"), **PIVOT, join=truth)) == RIGHT


NESTED = pl.DataFrame({"gold": [{"label": y} for y in Y], "probs": [[1 - p, p] for p in P]})
PATHS = {"label": "gold.label", "scores": "probs[1]"}


def test_paths_into_nested_values(save, tmp_path):
    assert sizes(save(NESTED.write_ndjson(), "t.jsonl", **PATHS)) == RIGHT
    NESTED.write_parquet(tmp_path / "t.parquet")
    assert sizes(PATHS | {"file": str(tmp_path / "t.parquet")}) == RIGHT
    for frame in (NESTED, NESTED.lazy(), NESTED.to_pandas(), duckdb.from_arrow(NESTED.to_arrow())):
        assert sizes(PATHS, frame) == RIGHT
    for printed in (NESTED.to_pandas(), pd.DataFrame(NESTED.to_dicts())):
        assert sizes(save(printed.to_csv(), **PATHS)) == RIGHT
    assert sizes(PATHS, NESTED.with_columns(pl.Series("probs[1]", Y))) == (6, 6, 1)
    source = save(NESTED.write_ndjson(), "t.jsonl", **PATHS)
    assert 'nothing at "probs[2]"' in refusal(source | {"scores": "probs[2]"}, "roc")
    assert "adding [0] or [1]" in refusal(source | {"scores": "probs"}, "roc")


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
def test_files_of_statistics_packages(kind, tmp_path):
    path = tmp_path / f"t.{kind.replace('xport', 'xpt')}"
    labels = {} if kind == "xport" else {"variable_value_labels": {"y": {0: "well", 1: "ill"}}}
    getattr(pyreadstat, f"write_{kind}")(TABLE, path, **labels)
    source = {"file": str(path), "label": "y", "scores": "p", "positive": "ill" if labels else 1}
    assert sizes(source) == RIGHT
    path.write_bytes(path.read_bytes()[:100])
    assert f"Cannot read {path.name}" in refusal(source, "roc")


def test_labelled_codes_are_numbers_as_scores_and_names_as_groups(tmp_path):
    frame = TABLE.with_columns(grade=pl.Series([3, 1, 2] * 4))
    labels = {"grade": {1: "low", 2: "mid", 3: "high"}}
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, variable_measure={"grade": "ordinal"})
    source = {"file": str(path), "label": "y", "scores": "p"}
    assert list(result(source, "roc", by="grade")["groups"]) == ["low", "mid", "high"]
    assert sizes(source | {"scores": "grade"}) == sizes({"label": "y", "scores": "grade"}, frame)


def test_arrays(save, tmp_path):
    source = {"label": "y", "scores": "p"}
    np.save(tmp_path / "t.npy", np.c_[Y, P])
    assert "2 columns and no header" in refusal(source | {"file": str(tmp_path / "t.npy")}, "roc")
    assert sizes(source | {"file": str(tmp_path / "t.npy"), "names": ["y", "p"]}) == RIGHT
    np.savez(tmp_path / "t.npz", y=Y, p=np.c_[P, P].astype("f4"))
    assert sizes(source | {"file": str(tmp_path / "t.npz"), "scores": "p[1]"}) == RIGHT
    np.save(tmp_path / "t.npy", np.array([{}]))
    assert "Cannot read t.npy" in refusal(source | {"file": str(tmp_path / "t.npy")}, "roc")
    TABLE.write_ipc(tmp_path / "t.feather")
    assert sizes(source | {"file": str(tmp_path / "t.feather")}) == RIGHT
    assert sizes(save(json.dumps(TABLE.rows()), "t.json", names=TABLE.columns)) == RIGHT


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.arff", "@relation a", "scipy.io.arff"),
        ("t.rds", "", "write.csv"),
        ("t.parquet", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("t.csv", "\n\n<!DOCTYPE html>", "a web page"),
    ],
)
def test_formats_that_are_named_but_not_read(name, content, words, save):
    assert words in refusal(save(content, name), "roc")


def brier(source):
    return result(source, "calibration")["scores"]["p"]["brier"]


def test_percentages_and_logits(save):
    right = pytest.approx(np.mean((np.array(P) - Y) ** 2))
    signed = TABLE.with_columns(p=pl.Series([f"{100 * p:g} %" for p in P]))
    assert brier(save(signed)) == right
    assert brier(save(signed, scores={"p": {"scale": "percent"}})) == right
    for scale, values in (("percent", 100 * pl.col("p")), ("logit", (pl.col("p") / (1 - pl.col("p"))).log())):
        assert f"add `scale: {scale}`" in refusal(save(TABLE.with_columns(p=values)), "calibration")
        assert brier(save(TABLE.with_columns(p=values), scores={"p": {"scale": scale}})) == right
    assert '"10" has no percent sign' in refusal(save("y,p\n0,5%\n1,10\n"), "roc")


def test_detection_limits(save):
    text = "y,p\n0,<0.5\n1,<0.5\n0,0.5\n1,3\n0,20\n1,>20\n"
    assert "add `limits: rank`" in refusal(save(text), "roc")
    ranked = {"scores": {"p": {"limits": "rank"}}}
    assert sizes(save(text, **ranked)) == (3, 3, pytest.approx(5.5 / 9))
    assert "holds 0.4, which is below the limit 0.5" in refusal(save(text + "1,0.4\n", **ranked), "roc")
    assert "needs its size" in refusal(save(text, **ranked), "calibration")


DATED = TABLE.with_columns(
    age=pl.Series([54.9, 55, 60, 79.9, 80, None, 70, 70, 70, 70, 70, 70]),
    dose=pl.Series([0.1] * 6 + [0.7] * 6, dtype=pl.Float32),
    day=pl.datetime(2024, 1, pl.Series([1, 2, 3] * 4), pl.Series([0] * 6 + [13] * 6)),
    site=pl.Series(["a", None, "b"] * 4),
)


@pytest.mark.parametrize("form", ["file", "eager", "lazy", "duckdb"])
@pytest.mark.parametrize(
    ("where", "kept", "dropped"),
    [
        ({"age": {"from": 55, "below": 80}}, 9, 1),
        ({"age": {"above": 55, "to": 80}}, 9, 1),
        ({"dose": 0.7}, 6, 0),
        ({"dose": {"from": 0.7}}, 6, 0),
        ({"day": "2024-01-02"}, 4, 0),
        ({"day": {"from": "2024-01-02", "to": "2024-01-03"}}, 8, 0),
        ({"site": ["a", "b"], "age": {"below": 80}}, 7, 4),
    ],
)
def test_where(form, where, kept, dropped, save):
    frame = {
        "file": None,
        "eager": DATED,
        "lazy": DATED.lazy(),
        "duckdb": duckdb.from_arrow(DATED.to_arrow()),
    }[form]
    job = results(save(DATED, where=where), "roc", frame=frame)["roc"]
    found = job["scores"]["p"]
    assert (found["n_positive"] + found["n_negative"], found["n_dropped"]) == (kept, dropped)
    assert ("rows-dropped" in codes(job)) == bool(dropped)


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        (">55", "{from: 55"),
        ({"min": 5}, 'no key "min"'),
        ({"from": "x"}, "neither a number"),
        ({"from": 99}, "Loosen"),
    ],
)
def test_a_wrong_range(wanted, words, save):
    assert words in refusal(save(DATED, where={"age": wanted}), "roc")


def test_letter_case(save):
    table = TABLE.with_columns(gene=pl.Series(["AA"] * 4 + ["Aa"] * 4 + ["aa"] * 4))
    assert "spellings-merged" in codes(result(save(table), "roc", by="gene"))
    assert '"AA", "Aa" and "aa" were read as one' in note(
        save(table, where={"gene": "AA"}), "spellings-merged"
    )
    exact = result(save(table, match="exact"), "roc", by="gene")
    assert (list(exact["groups"]), "spellings-merged" in codes(exact)) == (["AA", "Aa", "aa"], False)
    assert sizes(save(table, match="exact", label="gene", positive=["aa", "Aa"])) == (8, 4, 1)


@pytest.mark.parametrize("slip", ["Lyon.", "Ｌｙｏｎ"])
def test_a_slip_in_a_group_is_pointed_out(slip, save):
    table = TABLE.with_columns(site=pl.Series([slip, *["Lyon"] * 11]))
    assert "spellings-apart" in codes(result(save(table), "roc", by="site"))
    assert slip in note(save(table, where={"site": "Lyon"}), "spellings-apart")
