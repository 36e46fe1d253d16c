"""Kind name to class, through the entry point group `rocreport.jobs`. A kind loads only when it is used."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from rocreport.base.errors import SpecError
from rocreport.base.names import listing, quote, suggest
from rocreport.job import Job


@cache
def _entries() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in sorted(entry_points(group="rocreport.jobs"), key=lambda each: (each.name, each.value)):
        found.setdefault(entry.name, []).append(entry)
    return found


def _package(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


def provider(kind: str) -> str:
    entry = _entries()[kind][0]
    return f"{_package(entry)} {entry.dist.version}" if entry.dist else _package(entry)


def load(kind: str) -> type[Job]:
    if kind not in _entries():
        raise SpecError(f"There is no kind {quote(kind)}. {suggest(kind, _entries(), 'kinds')}", "kind")
    first, *others = _entries()[kind]
    if others:
        packages = listing(f"{_package(each)} ({each.value})" for each in (first, *others))
        raise SpecError(f"The kind {quote(kind)} is claimed by both {packages}. Uninstall one.", "kind")
    plugin = f"The plugin {_package(first)} ({first.value}), which provides {quote(kind)},"
    try:
        loaded = first.load()
    except (Exception, SystemExit) as error:
        raise SpecError(f"{plugin} failed to load: {error!r}. Upgrade or reinstall it.", "kind") from None
    if not (isinstance(loaded, type) and issubclass(loaded, Job)):
        raise SpecError(f"{plugin} is not a subclass of rocreport.job.Job. Upgrade or correct it.", "kind")
    return loaded


def load_all() -> tuple[dict[str, type[Job]], list[str]]:
    """The kinds that work, and what is wrong with the others."""
    kinds, problems = {}, []
    for name in _entries():
        try:
            kinds[name] = load(name)
        except SpecError as mistake:
            problems.append(mistake.message)
    return kinds, problems
