"""Writing files so that a fault leaves the earlier ones whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from rocreport.base.errors import RocreportError


def check_targets(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write over an input or a folder, or twice to one path."""
    sources = [path for path in inputs if os.path.exists(path)]
    seen: set[str] = set()
    for target in targets:
        if os.path.isdir(target):
            raise RocreportError(f"{target} is a folder. Give the name of a file to write.")
        if os.path.exists(target) and any(target.samefile(path) for path in sources):
            raise RocreportError(f"{target} is an input of this report. Choose another output path.")
        if (real := os.path.realpath(target)) in seen:
            raise RocreportError(f"{target} is given for two outputs. Give each its own path.")
        seen.add(real)


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write all files beside their targets first, and only then move them into place."""
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in files.items():
            if path.exists() and not path.is_file():
                path.write_bytes(content)  # A device or a pipe, which must not be replaced.
                continue
            target = Path(os.path.realpath(path))
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".rocreport-{secrets.token_hex(8)}.tmp")
            staged[draft] = target
            with draft.open("xb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
        for draft, path in staged.items():
            draft.replace(path)
    except OSError as error:
        raise RocreportError(f"Cannot write {path}: {error.strerror}. {_remedy(error, path)}") from None
    finally:
        for draft in staged:
            if os.path.lexists(draft):
                draft.unlink()


def _remedy(error: OSError, path: Path) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "Free some space, or choose another place."
    if isinstance(error, PermissionError) and os.path.isfile(path):
        return "Close it in Excel or any other program that has it open, or choose a folder you can write to."
    return "Choose a folder that you can write to."
