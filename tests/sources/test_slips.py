"""Small slips in tables and folders that would otherwise change the results in silence."""

import polars as pl
import pytest
from helpers import refusal, result

from rocreport.sources.read.delimited import blocks

ROWS = "y,x\n0,1\n0,2\n1,3\n"


@pytest.fixture(params=[1, blocks.BLOCK_BYTES], ids=["in many blocks", "in one block"])
def table(request, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", request.param)

    def save(content, name="t.csv", **more):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
        return {"file": str(tmp_path / name), "label": "y", "scores": "x", **more}

    return save


def sizes(source):
    found = result(source, "roc")["scores"]["x"]
    return found["n_positive"], found["n_negative"], found["auc"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("y;x\n0;980\n0;1.200\n1;2.500\n", 'row 3, column "x": "1.200" is ambiguous'),
        ("y,x,note\n0,0,2,\n1,0,8,\n", "row 2 has 4 fields"),
        ("x,y,note\n0.5,0,\n0,1,1,\n", "row 3 has 4 fields"),
        ('y,x,note\n0,1,"\n0,5,ok\n1,2,"\n1,6,ok\n0,3,ok\n', "row 2 has a stray quote"),
        ('note\ty\tx\nok\t0\t1\n"Great\t0\t2\nok\t1\t3\nis 15"\t1\t4\n', "row 3 has a stray quote"),
        ("x\tz\ty\n0.1\t5\t0\t1\n0.2\t3\t0\t0\n0.8\t1\t1\t1\n", "row 2 has 4 fields"),
        ("y,x\n1.1,1\n1.10,2\n", 'both "1.1" and "1.10"'),
    ],
)
def test_refused(content, words, table):
    assert words in refusal(table(content), "roc")


@pytest.mark.parametrize(
    "content",
    [
        "y,x\n0,1,\n0,2,\n1,3,\n",
        "x,y\n1,0,\n2,0,\n3,1,\n",
        "y,x,note\n0,0.1,,\n0,0.2,ok,\n1,0.3,,\n",
        "y;x\n0;1.125\n0;2\n1;2.5\n",
        'y,x,note\n0,1,"Seen twice,\nonce, in May, at home"\n0,2,\n1,3,"a\n\nb"\n',
        "y\tx\n1\t0\t1\n2\t0\t2\n10\t1\t3\n",
    ],
)
def test_their_harmless_twins_are_read(content, table):
    assert sizes(table(content)) == (1, 2, 1)


def test_spellings_of_missing_without_brackets(table):
    assert "Put several in brackets" in refusal(table(ROWS, missing="NA, -999"), "roc")


def test_a_folder_gives_a_column_only_if_the_file_lacks_it(tmp_path):
    frame = pl.DataFrame({"y": [0, 1, 0, 1], "x": [1, 2, 4, 3], "site": ["A", "A", "B", "B"]})
    (tmp_path / "site=A").mkdir()
    frame.write_parquet(tmp_path / "site=A/own.parquet")
    for (site,), part in frame.group_by("site"):
        part.drop("site").write_parquet(tmp_path / f"split/site={site}/part.parquet", mkdir=True)
    for name in ("site=A/own.parquet", "split"):
        source = {"file": str(tmp_path / name), "label": "y", "scores": "x", "where": {"site": "A"}}
        assert sizes(source) == (1, 1, 1)


def test_parts_are_neither_skipped_nor_counted_twice(table, tmp_path):
    source = table(ROWS, "p [1]/a.csv") | {"file": str(tmp_path / "p [1]")}
    table("y;x\n0;1,5\n1;2,5\n", "p [1]/b.csv")
    table("locked", "p [1]/~$b.csv")
    assert sizes(source) == sizes(source | {"file": str(tmp_path / "p [1]/*.csv")}) == (2, 3, 1)
    table("", "p [1]/c.csv.bz2")
    assert '"c.csv.bz2" looks like a part' in refusal(source, "roc")
    (tmp_path / "p [1]/c.csv.bz2").unlink()
    table("", "p [1]/a.csv.gz")
    assert '"a.csv.gz" looks like a copy of "a.csv"' in refusal(source, "roc")


def test_json_columns_beside_a_description(table):
    assert sizes(table('{"model": "a", "y": [0, 0, 1], "x": [1, 2, 3]}', "t.json")) == (1, 2, 1)
