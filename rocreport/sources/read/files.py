"""From a path or pattern in a spec to the files that it names."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from rocreport.base.errors import SpecError
from rocreport.base.names import beside, from_system, key, plural, quote, quoted, suggest, to_system
from rocreport.base.notes import Note

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq", ".parq")
ARROW = (".arrow", ".arrows", ".ipc", ".feather")
JSON = (".json", ".jsonl", ".ndjson")
NUMPY = (".npy", ".npz")
PACKAGES = (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt")
TABLES = (*WORKBOOKS, *PARQUET, *ARROW, *JSON, *NUMPY, *PACKAGES, ".csv", ".tsv", ".txt", ".tab")
# Files that often share a folder with tables, such as a report and its spec, and are skipped in silence.
_DOCUMENTS = (".md", ".html", ".pdf", ".docx", ".png", ".svg", ".yaml", ".yml", ".py", ".r", ".sas7bcat")
_MOVE = "Move it away, or name the parts with a glob such as `*.csv`."


def extension(path: Path) -> str:
    """The extension that says what a file holds, whether it is gzipped or not."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    """A table's name without its extension, whether it is gzipped or not."""
    return Path(path.absolute().name.removesuffix(".gz")).stem


def find_parts(name: str, folder: Path) -> list[Path]:
    """The file itself, the tables in a folder, or the matches of a glob, in natural order."""
    path = beside(folder, name)
    if os.path.isfile(path):
        return [path]
    if "://" in name:
        problem = f"{quote(name)} is an address, and rocreport reads local files"
        raise SpecError(f"{problem}. Download it first.", "file")
    if os.path.isdir(path):
        files = _tables(_walk(path))
    else:
        # A real folder's name is no pattern, even if it has brackets.
        root, pattern = (path.parent, path.name) if os.path.isdir(path.parent) else (folder, name)
        pattern = os.path.expanduser(to_system(pattern.replace("\0", "")))
        files = [root / match for match in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
        files = [file for file in files if not os.path.isdir(file) and not file.name.startswith("~$")]
        _refuse_broken_links(files)
    if parts := sorted(filter(os.path.isfile, files), key=_natural):
        refuse_repeats(parts)
        _refuse_copies(parts)
        return parts
    near = [file.name for file in path.parent.iterdir()] if os.path.isdir(path.parent) else []
    tables = [entry for entry in near if extension(Path(entry)) in TABLES]
    remedy = suggest(path.name, tables, "tables in that folder")
    rule = "" if Path(name).is_absolute() else ": paths are relative to the spec"
    raise SpecError(f"There is no table at {quote(name)}{rule}. {remedy}", "file")


def skipped(name: str, folder: Path) -> list[Note]:
    """A note on the files in a folder that are not read, though they might hold rows."""
    path = beside(folder, name)
    files = _walk(path) if os.path.isdir(path) else []
    others = sorted(from_system(file.name) for file in files if extension(file) not in (*TABLES, *_DOCUMENTS))
    if not others:
        return []
    problem = f"Skipped {plural(len(others), 'file')} in {from_system(path.name)}: {quoted(others, most=4)}"
    return [Note("files-skipped", f"{problem}.", "To read other extensions, name the parts with a glob.")]


def _natural(path: Path) -> list[tuple[str, int]]:
    """Sorts part-2 before part-10."""
    pieces = re.findall("([^0-9]*)([0-9]{0,30})", from_system(str(path)))
    return [(key(text), int(digits or -1)) for text, digits in pieces]


def _walk(folder: Path) -> list[Path]:
    """All files below a folder, following links, apart from hidden and temporary ones such as _SUCCESS."""

    def refuse(error: OSError) -> None:
        raise SpecError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.", "file")

    paths, seen = [], set()
    for root, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(root)) in seen:
            folders.clear()  # A second way to the same folder, or a loop.
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] not in "._~")
        paths += [Path(root, name) for name in files if name[0] not in "._~"]
    _refuse_broken_links(paths)
    return paths


def _tables(files: Sequence[Path]) -> list[Path]:
    """The files in a readable format. Refuses an unreadable file that is named like one of them."""

    def pattern(path: Path) -> str:
        return re.sub("[0-9]+", "0", path.name.lower().partition(".")[0])

    tables = [file for file in files if extension(file) in TABLES]
    patterns = set(map(pattern, tables))
    for path in files:
        is_alike = pattern(path) in patterns and "0" in pattern(path)
        is_packed = {*map(str.lower, path.suffixes)} & {*TABLES}
        if extension(path) not in (*TABLES, *_DOCUMENTS) and (is_alike or is_packed):
            problem = f"{_name(path)} looks like a part, but is in no format that can be read"
            raise SpecError(f"{problem}. {_MOVE}", "file")
    return tables


def _name(path: Path) -> str:
    return quote(from_system(path.name))


def _refuse_broken_links(paths: Sequence[Path]) -> None:
    for path in paths:
        if not os.path.exists(path):
            problem = f"{_name(path)} is a link to something that is not there"
            raise SpecError(f"{problem}. Fetch what it points to, or remove it.", "file")


def refuse_repeats(parts: Sequence[Path]) -> None:
    """Refuses two paths to the same file."""
    seen: dict[str, Path] = {}
    for path in parts:
        if (real := os.path.realpath(path)) in seen:
            problem = f"{_name(path)} is the same file as {_name(seen[real])}, so its rows would count twice"
            raise SpecError(f"{problem}. Name it once.", "file")
        seen[real] = path


def _refuse_copies(parts: Sequence[Path]) -> None:
    """Refuses two tables that differ only by their extensions, such as a.csv and a.xlsx."""
    seen: dict[Path, Path] = {}
    for path in parts:
        if extension(path) in TABLES and (first := seen.setdefault(path.parent / stem(path), path)) != path:
            raise SpecError(f"{_name(path)} looks like a copy of {_name(first)}. {_MOVE}", "file")
