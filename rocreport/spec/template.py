"""A spec with its includes merged and its files replaced, ready for any values of its parameters."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

from rocreport.base.errors import Keys, RocreportError
from rocreport.base.names import intended, quote, quoted, suggest
from rocreport.base.options import as_text
from rocreport.spec.given import Given, Setting
from rocreport.spec.includes import Includes, as_list, merged
from rocreport.spec.params import Filled, Params, as_written
from rocreport.spec.parsing import YamlDocument

_TABLES, _MODELS = ("files", "vega", "columns"), {"classes", "fit", "sample"}


class Template:
    """`top` is the spec as it was written, and `whole` the same with its includes and the given files.

    `in_includes` names the parameters that picked included files. Without `params` a spec has no
    expressions, and braces in it are text.
    """

    def __init__(
        self, top: YamlDocument, folder: Path, given: Given, notice: Callable[[Path], object] = str
    ) -> None:
        if not isinstance(top.value, dict):
            problem = "is empty" if top.value is None else "is not a mapping of keys to values"
            remedy = "It needs `sources:` and `jobs:`; `rocreport init` writes one."
            raise top.error(f"The spec {problem}. {remedy}")
        self.top, self.given, self.in_includes = top, given, set[str]()
        self.includes = Includes(folder, self._included_by, notice)
        self.whole = reduce(_with_file, given.files, self.includes.under(top))
        self._refuse_misspelt()

    def _included_by(self, chain: Sequence[YamlDocument]) -> Any:
        """The last document's `include`. It can use the parameters of any document in the chain."""
        known = reduce(merged, reversed(chain))
        params = _known_params(known, self.given.params)
        paths = chain[-1].value["include"]
        params.document = replace(known, origins={(): (known, ()), ("include",): (chain[-1], ("include",))})
        paths = params.filled(paths, ("include",)) if len(params) else paths
        _raise(params)
        self.in_includes.update(params.behind(list(params.uses)))
        return paths

    def filled(self, *settings: Setting) -> Filled:
        """The spec with its expressions evaluated. These settings override the given ones."""
        whole = self.whole
        params, value = _params(whole, [*self.given.params, *settings]), dict(whole.value)
        value.pop("include", None)
        if len(params):
            value["params"] = dict(params)
            value |= {name: params.filled(part, (name,)) for name, part in value.items() if name != "params"}
            _raise(params)
        origins = {path: (whole, written) for path, written in [((), ()), *params.renamed.items()]}
        filled = Filled(whole.name, value, origins=origins, params=params)
        for path, name in list(paths_in(value)):
            if (located := filled.naming(path).from_top(name)) != name or path in params.uses:
                filled.value = _replaced(filled.value, path, located)
        return filled

    def _refuse_misspelt(self) -> None:
        """A parameter that nothing reads, and that is spelt nearly as an included one, is a typo."""
        declared = _declared(self.top)
        included = [name for name in _declared(self.whole) if name not in declared]
        for name in declared if included else ():
            if not re.search(rf"params\W+{name}\b", self.text) and (meant := intended(name, included)):
                problem = f"Nothing uses the parameter {quote(name)}. Did you mean {quote(meant)}?"
                raise self.top.error(problem, "params", name, on_key=True)

    @cached_property
    def text(self) -> str:
        """The whole spec as text, to search for the parameters that its values, checks and prose name."""
        return repr(self.whole.value)

    def as_built(self) -> Any:
        """The top spec's values, with the parameters that it was given."""
        settings = _params(self.whole, self.given.params).given
        given = {name: as_written(setting.value, "{{ '{{' }}") for name, setting in settings.items()}
        value = self.top.value | ({"params": _declared(self.top) | given} if given else {})
        for setting in self.given.files:
            source = value.get("sources", {}).get(setting.name) or {}
            source = source | dict.fromkeys(name for name in _TABLES if name in source)
            source["file"] = str(setting.value)
            value = value | {"sources": value.get("sources", {}) | {setting.name: source}}
        return value


def listed(
    name: str, top: YamlDocument, folder: Path, given: Given, notice: Callable[[Path], object]
) -> list[Setting]:
    """For `--each`: a setting for each value in a parameter's list. Several `--set` of it add up."""
    others, whole = [setting for setting in given.params if setting.name != name], top
    declared = _declared(top) if isinstance(top.value, dict) else {}
    # Includes are read only if the list needs them, since each of its values may pick other ones.
    if name not in declared or "{{" in repr(declared[name]):
        whole = Template(top, folder, Given(others), notice).whole
    params = _known_params(whole, others)
    if name not in params:
        raise RocreportError(f"--each {name}: {unknown_parameter(name, list(params))}")
    usual = _declared(whole)[name]
    lists = [setting.like(usual, as_list=True) for setting in given.params if setting.name == name]
    lists = [replace(setting, value=as_list(setting.value)) for setting in lists]
    lists = lists or [Setting(name, params[name], *params.origin(name))]
    _raise(params)
    for setting in lists:
        if not (isinstance(setting.value, list) and setting.value):
            problem = f"--each needs a list of values for {quote(name)}"
            raise setting.document.error(
                f"{problem}. Give one here, or with --set {name}=a,b.", *setting.path
            )
    settings = (
        Setting(
            name, value, setting.document, (*setting.path, at) if setting.document.values else setting.path
        )
        for setting in lists
        for at, value in enumerate(setting.value)
    )
    return list({repr(as_written(setting.value)): setting for setting in settings}.values())


def paths_in(spec: dict[str, Any]) -> Iterator[tuple[Keys, str]]:
    """The values that name files."""

    def entries(value: Any, pattern: Sequence[str], at: Keys) -> Iterator[tuple[Keys, Any]]:
        if not pattern:
            yield at, as_text(value)
        elif isinstance(value, dict):
            for name in value:
                if pattern[0] in ("*", name):
                    yield from entries(value[name], pattern[1:], (*at, name))

    for pattern in ("sources * file", "sources * files *", "sources * join file", "theme logo", "theme css"):
        for at, name in entries(spec, pattern.split(), ()):
            if isinstance(name, str) and (at != ("theme", "css") or name.endswith(".css")):
                yield at, name


def _replaced(value: Any, path: Keys, new: Any) -> Any:
    """A copy with `new` at the path. Nothing is changed in place, since YAML's aliases share their values."""
    return value | {path[0]: _replaced(value[path[0]], path[1:], new)} if path else new


def _raise(params: Params) -> None:
    if params.problems:
        raise RocreportError(*list(dict.fromkeys(params.problems))[:20])


def _declared(document: YamlDocument) -> dict[str, Any]:
    if not isinstance(declared := document.value.get("params") or {}, dict):
        raise document.error("`params` must map names to values, as in `params: {site: Lyon}`.", "params")
    for name in declared:
        if not name.isidentifier():
            problem = f"The name {quote(name)} cannot be used in expressions. Use letters, digits and _."
            raise document.error(problem, "params", name, on_key=True)
    return declared


def unknown_parameter(name: str, declared: Sequence[str]) -> str:
    remedy = suggest(name, declared, "parameters") if declared else "Declare it in the spec, under `params`."
    return f"There is no parameter {quote(name)}. {remedy}"


def _params(document: YamlDocument, settings: Sequence[Setting]) -> Params:
    declared = _declared(document)
    for setting in settings:
        if setting.name not in declared:
            raise setting.refusal(unknown_parameter(setting.name, list(declared)))
    latest = {setting.name: setting for setting in settings}
    return Params(document, {name: setting.like(declared[name]) for name, setting in latest.items()})


def _known_params(document: YamlDocument, settings: Sequence[Setting]) -> Params:
    """Ignores settings that the document does not declare, since a file that is yet to be read may."""
    return _params(document, [setting for setting in settings if setting.name in _declared(document)])


def _with_file(document: YamlDocument, setting: Setting) -> YamlDocument:
    """Applies one `--data`. Its path counts from the current folder, and needs no name for a lone table."""
    sources = document.value.get("sources")
    sources = sources if isinstance(sources, dict) else {}
    tables = [
        name for name, value in sources.items() if not (isinstance(value, dict) and value.keys() & _MODELS)
    ]
    if not (name := setting.name or (tables[0] if len(tables) == 1 else "")):
        raise setting.refusal(
            f"Say which source this is for, as in NAME=PATH. {suggest('', tables, 'tables')}"
        )
    if name not in sources:
        raise setting.refusal(f"There is no source {quote(name)}. {suggest(name, sources, 'sources')}")
    if name not in tables or not isinstance(source := sources[name] or {}, dict):
        remedy = f"Name {quoted(tables, 'or')}." if tables else "Leave this out."
        raise setting.refusal(f"The source {quote(name)} reads no table. {remedy}")
    if not str(setting.value):
        raise setting.refusal("The path is empty. Give that of a table.")
    source = {key: value for key, value in source.items() if key not in _TABLES}
    source["file"] = str(Path(setting.value).expanduser().absolute())
    place = replace(setting.document, is_data=True), setting.path
    origins = {(): (document, ()), ("sources", name, "file"): place}
    return YamlDocument(document.name, _replaced(document.value, ("sources", name), source), origins=origins)
