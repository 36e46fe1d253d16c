"""The command as a process: its output, exit codes and faults."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import SPECS, command, python, typed, write_spec

import rocreport
from rocreport.base import progress

TABLE = typed([0, 0, 1, 1, 0, 1], x=[0.1, 0.5, 0.4, 0.8, 0.3, 0.9])
EARLIER = '<meta name="generator" content="rocreport">earlier'
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_spec(tmp_path, TABLE, "roc")
    return tmp_path


def names(folder):
    return sorted(each.name for each in folder.iterdir())


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([sys.executable, "-m", "rocreport", *arguments], text=True, **pipes)


def test_build_tells_its_notes_checks_and_paths(folder):
    write_spec(folder, TABLE, "roc", checks=["roc.scores.x.auc > 0.5", "roc.scores.x.auc > 0.95"])
    done = command("build", "spec.yaml", "--results", "out/results.json")
    assert (done.returncode, done.stderr) == (3, "")
    for words in ("few-events", "Check passed", "Check FAILED", "Wrote spec.html"):
        assert words in done.stdout
    stored = json.loads((folder / "out/results.json").read_bytes())
    assert stored == rocreport.build("spec.yaml").results
    assert [each["passed"] for each in stored["checks"]] == [True, False]


def test_a_mistake_leaves_the_earlier_report(folder):
    (folder / "spec.html").write_text(EARLIER)
    write_spec(folder, TABLE | {"label": "\x1b[2Jy"} | {"positive": None}, "roc")
    done = command("build", "spec.yaml", "--results", "results.json")
    assert done.returncode == 2
    assert done.stderr.startswith("spec.yaml:")
    assert "\x1b" not in done.stderr
    assert ((folder / "spec.html").read_text(), names(folder)) == (EARLIER, ["spec.html", "spec.yaml"])


def test_an_input_is_never_written_over(folder):
    (folder / "data.csv").write_text("y,x\n0,1\n1,2\n")
    write_spec(folder, {"file": "data.csv", "label": "y", "scores": "x"}, "roc")
    for arguments in (["-o", "./data.csv"], ["--results", "spec.yaml"]):
        done = command("build", "spec.yaml", *arguments)
        assert (done.returncode, "is an input" in done.stderr) == (2, True)


@posix
def test_a_full_disk(folder):
    import resource

    (folder / "spec.html").write_text(EARLIER)
    done = command(
        "build", "spec.yaml", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))
    )
    assert (done.returncode, "Cannot write" in done.stderr) == (2, True)
    assert ((folder / "spec.html").read_text(), names(folder)) == (EARLIER, ["spec.html", "spec.yaml"])


def test_an_interruption_while_writing(folder):
    (folder / "spec.html").write_text(EARLIER)
    script = (
        "import os, signal; os.fsync = lambda _: signal.raise_signal(signal.SIGINT); "
        "import rocreport.__main__"
    )
    done = python("-c", script, "build", "spec.yaml")
    assert (done.returncode, "Traceback" in done.stderr) == (130, False)
    assert ((folder / "spec.html").read_text(), names(folder)) == (EARLIER, ["spec.html", "spec.yaml"])


@posix
def test_a_refusal_needs_little_memory(folder):
    import resource

    write_spec(folder, TABLE, {"kind": "roc", "text": "{{ 'x' * 10**10 }}"})
    cap = (4 * 2**30,) * 2
    done = command("build", "spec.yaml", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, cap))
    assert (done.returncode, "too large" in done.stderr) == (2, True)


def test_the_same_bytes_whatever_the_cache_and_locale_even_at_once(folder, tmp_path_factory):
    (folder / "é.csv").write_text("y,x\nné,1\nmalade,2\nmalade,0\n", "utf-8")
    write_spec(folder, {"file": "é.csv", "label": "y", "positive": "né", "scores": "x"}, "roc")
    with start("build", "spec.yaml") as one, start("build", "spec.yaml") as two:
        assert (one.wait(), two.wait()) == (0, 0)
    cache = tmp_path_factory.mktemp("cache")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "XDG_CACHE_HOME": str(cache)}
    for environment in (ascii_only, ascii_only, {"XDG_CACHE_HOME": str(folder / "spec.yaml")}):
        assert command("build", "spec.yaml", "-o", "again.html", env=environment).returncode == 0
        assert (folder / "again.html").read_bytes() == (folder / "spec.html").read_bytes()
        for path in cache.rglob("*.gz"):
            path.write_bytes(path.read_bytes()[:5000])


@posix
def test_watch_survives_a_bad_edit_and_follows_the_data_and_includes(folder):
    (data := folder / "data.csv").write_text("y,x\n0,1\n1,2\n")
    spec = write_spec(folder, {"file": "data.csv", "label": "y", "scores": "x"}, "roc")
    good = spec.read_text()
    with start("build", "spec.yaml", "--watch") as process:

        def next_round():
            lines = []
            while "Watching" not in (line := process.stdout.readline()) and line:
                lines.append(line)
            time.sleep(0.05)
            return "".join(lines)

        try:
            assert "Wrote" in next_round()
            spec.write_text(good.replace("roc", "rock"))
            assert "no kind" in next_round()
            spec.write_text(good)
            assert "Wrote" in next_round()
            data.write_text("y,x\n0,2\n1,1\n")
            assert "auc-below-half" in next_round()
            spec.write_text(good.replace("{", '{"include": "more.yaml",', 1))
            assert "no spec" in next_round()
            (folder / "more.yaml").write_text("checks: [")
            assert "more.yaml:" in next_round()
            (folder / "more.yaml").write_text("params: {floor: 1}\nchecks: roc.scores.x.auc > params.floor")
            assert "Check FAILED" in next_round()
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 130


@posix
def test_open_and_progress_on_a_terminal(folder):
    reader, terminal = os.openpty()
    browser = {"BROWSER": f"{sys.executable} -c \"import sys; open('opened', 'w').write(sys.argv[1])\" %s"}
    arguments = [sys.executable, "-m", "rocreport", "build", "spec.yaml", "--open"]
    subprocess.run(arguments, stderr=terminal, env=os.environ | browser, check=True)
    assert b"Computing roc" in os.read(reader, 4096)
    assert (folder / "opened").read_text() == (folder / "spec.html").as_uri()
    os.close(reader)
    os.close(terminal)


def test_long_work_shows_progress_that_moves(folder, monkeypatch):
    (folder / "t.csv").write_text("y,a,b\n" + "0,1,2\n1,2,1\n1,3,3\n" * 20)
    spec = {
        "sources": {"t": {"file": "t.csv", "label": "y", "scores": ["a", "b"]}},
        "jobs": [{"kind": "roc"}],
    }
    steps, seen, within = [], set(), progress.within
    monkeypatch.setattr(progress, "within", lambda step: seen.add((*steps, step)) or within(step))
    with progress.watched(steps, str):
        rocreport.build(spec)
    assert {("Computing roc", "60 rows read"), ("Computing roc", "part 2 of 2")} <= seen
    assert steps == []


def test_a_common_report_loads_no_slow_library_that_it_does_not_use(folder):
    (folder / "t.csv").write_text("y,a\n" + "".join(f"{n % 3 // 2},0.{n}1\n" for n in range(80)))
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rocreport", "build", "t.csv", "--label", "y"],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "scipy.special._ufuncs" in loaded
    assert not loaded & {
        "scipy.optimize",
        "scipy.stats._distn_infrastructure",
        "pyreadstat",
        "docx",
        "pandas",
    }


def test_a_table_becomes_a_report_in_one_command(folder):
    rows = "".join(f"{n},{'Poor' if n % 3 else 'Good'},{n * 7 % 11},0.{n % 9}5\n" for n in range(1, 30))
    (folder / "my data.csv").write_text(f"id,outcome,crp,risk\n{rows}")
    arguments = "my data.csv", "--label", "outcome", "--positive", "Poor"
    done = command("build", *arguments, "--results", "r.json")
    assert (done.returncode, done.stderr) == (0, "")
    assert names(folder) == ["my data.csv", "my data.html", "r.json", "spec.yaml"]
    assert command("init", *arguments).returncode == 0
    assert json.loads((folder / "r.json").read_bytes()) == rocreport.build("my data.yaml").results
    for wrong, words in (
        (["my data.csv"], "--label"),
        (["my data.csv", "--label", "outcom"], 'Did you mean "outcome"?'),
        (["spec.yaml", "--label", "y"], "is for a table"),
    ):
        done = command("build", *wrong)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("module", ["typer", "numpy", "polars"])
def test_an_interruption_during_an_import(module):
    # A library may turn the interruption into an error of its own.
    script = f"""
import signal, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "{module}":
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError("cannot load") from None
sys.addaudithook(interrupt)
import rocreport.__main__
"""
    done = python("-c", script, "build", "spec.yaml")
    assert (done.returncode, done.stderr) == (130, "")


def run_into(stdout, *arguments, **options):
    line = [sys.executable, "-m", "rocreport", *arguments]
    return subprocess.run(line, stdout=stdout, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--help"], ["schema"], ["build", "spec.yaml"]])
def test_a_full_stdout(arguments):
    with Path("/dev/full").open("w") as full:
        done = run_into(full, *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert done.stderr.startswith("Cannot write to standard output: No space")


@posix
def test_a_closed_stdout_keeps_the_report_and_the_exit_code(folder):
    write_spec(folder, TABLE, "roc", checks="roc.scores.x.auc > 0.95")
    reader, writer = os.pipe()
    os.close(reader)
    gone = run_into(writer, "build", "spec.yaml")
    os.close(writer)
    closed = run_into(None, "build", "spec.yaml", "-o", "b.html", preexec_fn=lambda: os.closerange(1, 3))
    assert (gone.returncode, gone.stderr, closed.returncode) == (3, "", 3)
    assert (folder / "spec.html").read_bytes() == (folder / "b.html").read_bytes()


def test_validate_writes_nothing(folder):
    assert "is valid" in command("validate", "spec.yaml").stdout
    assert names(folder) == ["spec.yaml"]


def test_help_loads_nothing_heavy():
    done = python("-X", "importtime", "-m", "rocreport", "--help")
    assert "Examples:" in done.stdout
    assert not {"numpy", "polars", "altair"} & set(done.stderr.split())
    assert command("--version").stdout == f"rocreport {rocreport.__version__}\n"


def test_init_lists_labels_then_writes_a_spec_that_builds(folder):
    rows = "".join(f"{n};{'Poor' if n % 3 else 'Good'};{n * 7 % 11},5;0,{n % 9}5\n" for n in range(1, 30))
    (folder / "my data.csv").write_text(f"Study\n\nPatient ID;outcome;CRP: mg/L;risk\n{rows}")
    assert "outcome: Good (9), Poor (20)" in command("init", "my data.csv").stdout
    arguments = "init", "my data.csv", "--label", "Outcome", "--positive", "Poor", "-o", "sub/first.yaml"
    assert command(*arguments).returncode == 0
    jobs = rocreport.build("sub/first.yaml").results["jobs"]
    assert (list(jobs["roc"]["scores"]), list(jobs["calibration"]["scores"])) == (
        ["CRP: mg/L", "risk"],
        ["risk"],
    )
    assert "never overwrites" in command(*arguments).stderr


def test_init_names_a_wrong_label_and_copies_an_example(folder):
    done = command("init", SPECS / "data/wdbc.csv", "--label", "diagnose")
    assert (done.returncode, 'Did you mean "diagnosis"?' in done.stderr) == (2, True)
    assert command("init", "--example", "wine").returncode == 0
    assert rocreport.build("wine.yaml").results["jobs"]["multiclass"]["classes"]["A"]["n"] == 59


def test_init_does_not_take_a_typo_for_the_positive_class(tmp_path):
    (tmp_path / "t.csv").write_text("y,x\nill,3.5\nill,2.5\nwell,1.5\nwell,0.5\nwell,2.0\nil,4.0\n")
    done = command("init", "t.csv", "--label", "y", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "t.yaml").exists()) == (2, False)
    assert 'row 7, column "y": "il" is a third label' in done.stderr


def test_init_keeps_measurements_named_like_ids_and_says_what_it_guessed(folder):
    (folder / "t.csv").write_text("id,y,Body mass index,NO\n7,1,21.5,0.3\n7,2,30.5,0.1\n9,1,25.0,0.2\n")
    told = command("init", "t.csv", "--label", "y").stdout
    assert 'Took "2" as the positive class' in told
    assert "Found 2 scores: Body mass index and NO." in told


def test_a_report_is_not_written_under_the_name_of_another_format(folder):
    (folder / "other.yaml").write_text("kept")
    done = command("build", SPECS / "geyser.yaml", "-o", "other.yaml")
    assert (done.returncode, (folder / "other.yaml").read_text()) == (2, "kept")


def test_export_of_accented_names_under_an_ascii_locale(folder):
    source = {"columns": {"y": [0, 1], "Größe": [1, 2], "b": [1, 2]}, "label": "y", "scores": ["Größe", "b"]}
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = command(
        "export", write_spec(folder, source, "threshold"), "-o", "out", "--format", "json", env=ascii_only
    )
    assert done.returncode == 0, done.stderr
    assert (folder / "out/threshold-matrix-Größe.json").exists()
