"""What must not leave the machine in a report, and what a build must not replace."""

import io
import json
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from helpers import codes, command, tied_sample, typed, write_spec
from PIL import Image

Y, P = tied_sample(1, 60)
NAMES = [f"Zyx {at // 4}" for at in range(60)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_spec(tmp_path, typed(Y, p=P), "roc")
    return tmp_path


def test_no_output_quotes_a_key_or_a_cluster_but_the_terminal_does(folder):
    names = ["ZYX 0", "Zyx 0.", *NAMES[2:]]
    pl.DataFrame({"name": names, "y": Y, "p": P}).write_csv("t.csv")
    pl.DataFrame({"name": [*sorted({*names[1:-4]}), "Zyx 99"]}).write_csv("truth.csv")
    source = {"file": "t.csv", "label": "y", "scores": "p", "join": {"file": "truth.csv", "on": "name"}}
    where = {"name": sorted({*names[1:40]})}
    write_spec(folder, source | {"cluster": "name", "fold": "name", "where": where}, "roc", "threshold")
    done = command("build", "spec.yaml", "--results", "r.json", "--summary", "s.md")
    assert command("build", "spec.yaml", "-o", "r.docx").returncode == done.returncode == 0
    noted = codes(json.loads((folder / "r.json").read_bytes())["jobs"]["roc"])
    assert {"rows-unmatched", "spellings-merged", "spellings-apart", "fold-undefined"} <= set(noted)
    outputs = [(folder / name).read_bytes() for name in ("spec.html", "r.json", "s.md")]
    for content in (*outputs, ZipFile("r.docx").read("word/document.xml")):
        assert b"zyx " not in content.lower()
    assert all(name in done.stdout for name in ("Zyx 14", "Zyx 99", "ZYX 0"))


def test_hospital_numbers_stay_out_of_a_guessed_report(folder):
    numbers = np.random.default_rng(0).integers(10**6, 10**7, 60)
    pl.DataFrame({"y": Y, "hospital_no": numbers, "p": P}).write_csv("t.csv")
    done = command("build", "t.csv", "--label", "y")
    page = (folder / "t.html").read_text("utf-8")
    assert "hospital_no" in done.stdout and not any(str(number) in page for number in numbers)


def test_the_terminal_names_each_file_from_outside_the_folder(folder):
    (inner := folder / "inner").mkdir()
    for name in ("far.csv", "linked.csv", "inner/near.csv"):
        pl.DataFrame({"y": Y, "p": P}).write_csv(name)
    (inner / "link.csv").symlink_to(folder / "linked.csv")
    (folder / "look.css").write_text("p {}")
    files = {"a": "../far.csv", "b": "link.csv", "c": "near.csv"}
    spec = write_spec(inner, {"files": files, "scores": "p"}, "histogram", theme={"css": "../look.css"})
    lines = [line for line in command("validate", spec).stdout.splitlines() if "outside" in line]
    assert [line.partition(",")[0] for line in lines] == [
        f"Read {folder.resolve() / name}" for name in ("far.csv", "linked.csv", "look.css")
    ]


@pytest.mark.parametrize("thesis", ["<html>My thesis, on rocreport</html>", "<html>{page}</html>"])
def test_a_page_of_the_default_name_replaces_only_a_report(thesis, folder):
    assert command("build", "spec.yaml").returncode == command("build", "spec.yaml").returncode == 0
    assert command("export", "spec.yaml", "-o", ".", "--format", "html").returncode == 0
    thesis = "<p>Chapter</p>" * 200 + thesis.format(page=(folder / "roc.html").read_text("utf-8"))
    (folder / "spec.html").write_text(thesis, "utf-8")
    done = command("build", "spec.yaml", "--results", "r.json")
    assert (done.returncode, "spec.html exists already" in done.stderr) == (2, True)
    assert ((folder / "spec.html").read_text("utf-8"), (folder / "r.json").exists()) == (thesis, False)
    assert command("build", "spec.yaml", "-o", "spec.html").returncode == 0


def test_a_page_from_the_users_own_template_is_known_again(folder):
    (folder / "own").mkdir()
    for words in ("first", "second"):
        (folder / "own/report.html").write_text(words)
        assert command("build", "spec.yaml", "--templates", "own").returncode == 0
    assert (folder / "spec.html").read_text().startswith("second")


@pytest.mark.parametrize("name", ["notes.xlsx", "notes.docx", "notes.sav"])
def test_results_take_no_other_formats_name(name, folder):
    (folder / name).write_text("kept")
    done = command("build", "spec.yaml", "--results", name)
    assert (done.returncode, ".json" in done.stderr, (folder / name).read_text()) == (2, True, "kept")


def test_exports_are_signed_and_replace_only_their_own(folder):
    formats = [f"--format={name}" for name in ("svg", "png", "pdf", "tiff", "json", "html", "js", "csv")]
    assert command("export", "spec.yaml", "-o", "out", *formats).returncode == 0
    write_spec(folder, typed(Y, p=P[::-1]), "roc")
    assert command("export", "spec.yaml", "-o", "out", *formats).returncode == 0
    ElementTree.parse("out/roc-curves.svg")
    assert "layer" in json.loads((folder / "out/roc-curves.json").read_bytes())
    for suffix in ("png", "tiff"):
        Image.open(io.BytesIO((folder / f"out/roc-curves.{suffix}").read_bytes())).load()
    for name in ("roc-curves.svg", "roc-auc.csv"):
        (folder / "out" / name).write_text("Score,mine")
        done = command("export", "spec.yaml", "-o", "out", f"--format={name[-3:]}")
        assert (done.returncode, (folder / "out" / name).read_text()) == (2, "Score,mine")


def test_the_pictures_of_markdown_replace_only_their_own(folder):
    assert command("build", "spec.yaml", "-o", "r.md").returncode == 0
    write_spec(folder, typed(Y, p=P[::-1]), "roc")
    assert command("build", "spec.yaml", "-o", "r.md").returncode == 0
    (picture := next((folder / "r-figures").iterdir())).write_text("mine")
    assert (command("build", "spec.yaml", "-o", "r.md").returncode, picture.read_text()) == (2, "mine")
