"""YAML 1.2 to plain values, with the line and column of each, within limits counted as it is read."""

import io
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path, PurePath
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.scalarstring import walk_tree
from ruamel.yaml.scanner import Scanner

from rocreport.base import limits
from rocreport.base.encoding import decode
from rocreport.base.errors import Keys, RocreportError, SpecError
from rocreport.base.names import from_system, quote
from rocreport.base.options import as_text
from rocreport.base.terms import has_spec
from rocreport.sources.read.files import TABLES, extension

_Mark = tuple[int, int]
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_WORDS: dict[str, object] = {"true": True, "false": False, "null": None, "~": None, "": None}
_WORDS |= {".inf": math.inf, "+.inf": math.inf, "-.inf": -math.inf, ".nan": math.nan}
# TeX commands and Windows paths whose backslash YAML would take for an escape.
_ESCAPE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x85\u2028\u2029]|\t[a-z]|\$[^$]*\n(u|eq?|eg|abla|ot|otin|i)\b[^$]*\$"
)
_SPACE = re.compile(r"[ \t]+")
_BLANK = re.compile(r"[ \t]*[#\n\0]")
_USE_SINGLE = "Use single quotes, or a block that starts with |, so that backslashes stay as typed."


@dataclass
class YamlDocument:
    """Parsed YAML, with the line and column of each of its `keys` and `values`.

    `name` is what messages call it, and `offset` the line at which it starts inside another file. `path` is
    its real file, and `folder` the way there from the spec that includes it. A document that is merged from
    others has the `origins` of its parts. If it `is_data`, braces in it are plain text.
    """

    name: str
    value: Any = None
    offset: int = 0
    keys: dict[Keys, _Mark] = field(default_factory=dict)
    values: dict[Keys, _Mark] = field(default_factory=dict)
    blocks: set[Keys] = field(default_factory=set)
    path: Path | None = None
    folder: Path | None = None
    origins: Mapping[Keys, tuple["YamlDocument", Keys]] = field(default_factory=dict)
    is_data: bool = False

    def origin(self, path: Keys) -> tuple["YamlDocument", Keys]:
        """The document in which a value was written, and its path there."""
        for end in range(len(path), -1, -1):
            if path[:end] in self.origins:
                document, start = self.origins[path[:end]]
                return document.origin(start + path[end:])
        return self, path

    def from_top(self, name: str) -> str:
        """A file's path in this document, as the spec that includes it would write that path."""
        is_relative = not (name.startswith(("~", "data:")) or "://" in name)
        return str(self.folder / name) if self.folder and is_relative else name

    def at(self, mark: _Mark, message: str) -> str:
        return f"{self.name}:{mark[0] + 1 + self.offset}:{mark[1] + 1}: {message}"

    def explain(self, mistake: SpecError, *, line: int = 0) -> str:
        """The message, led by the nearest place in the spec. `line` is an offset into a block of text."""
        place = self.place(mistake.path, on_key=mistake.on_key, line=line)
        return f"{place}: {mistake.message}" if has_spec() else mistake.message

    def error(self, message: str, *path: str | int, on_key: bool = False) -> RocreportError:
        """For a mistake that stops the spec from being read any further."""
        return RocreportError(self.explain(SpecError(message, *path, on_key=on_key)))

    def place(self, path: Keys, *, on_key: bool = False, line: int = 0) -> str:
        document, path = self.origin(path)
        if document is not self:
            return document.place(path, on_key=on_key, line=line)
        if not self.values:
            return f"{self.name}{': ' if path else ''}{'.'.join(map(str, path))}"
        while path not in self.values:
            path = path[:-1]
        row, column = self.values[path]
        if path in self.blocks:
            row, column = row + 1 + line, self.keys.get(path, (0, 0))[1] + 2
        elif path in self.keys and (on_key or self.keys[path][0] < row):
            row, column = self.keys[path]
        return f"{self.name}:{row + 1 + self.offset}:{column + 1}"


def read(path: Path, name: str | None = None) -> tuple[YamlDocument, bytes]:
    try:
        with path.open("rb") as stream:
            raw = stream.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        raise RocreportError(f"Cannot read the spec {path}: {error.strerror}. Check the path.") from None
    if extension(path) in TABLES and path.suffix.lower() not in (".json", ".txt"):
        remedy = f"Build it with `rocreport build {path} --label COLUMN`, or write a spec with"
        raise RocreportError(f"{path} is a table, not a spec. {remedy} `rocreport init {path}`.")
    _check_size(len(raw), str(path))
    try:
        text = decode(raw)
    except UnicodeError:
        raise RocreportError(f"{path}:1:1: This is not a text file. Save the spec as UTF-8.") from None
    return replace(parse(text, from_system(name or str(path))), path=path.resolve()), raw


def _check_size(size: int, name: str) -> None:
    if size > limits.SPEC_BYTES:
        problem = f"The spec is larger than the limit of {limits.SPEC_BYTES:,} bytes"
        raise RocreportError(f"{name}:1:1: {problem}. Keep long tables in a file, and name it with `file:`.")


def parse(text: str, name: str, offset: int = 0) -> YamlDocument:
    _check_size(len(text), name)
    document = YamlDocument(name, offset=offset)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if indent := re.search(r"^ *[\xa0\u3000]+[ \xa0]*(- |\w+:)", text, re.MULTILINE):
        problem = "This line is indented with non-breaking spaces. Retype them as spaces."
        raise RocreportError(document.at((text.count("\n", 0, indent.start()), 0), problem))
    try:
        yaml = YAML(typ="safe", pure=True)
        yaml.Scanner = _TabScanner
        _Builder(document, yaml.parse(text)).build()
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        raise RocreportError(_syntax(document, text, error)) from None
    return document


class _TabScanner(Scanner):
    """YAML allows a tab between the tokens on a line, though not as indentation. ruamel allows neither."""

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.reader.peek() == "\t":
            text, at = self.reader.buffer, self.reader.pointer
            if not text[max(0, at - self.reader.column) : at].strip() and not _BLANK.match(text, at):
                return
            self.reader.forward(len(_SPACE.match(text, at)[0]))  # type: ignore[index]
            super().scan_to_next_token()


def _syntax(document: YamlDocument, text: str, error: Exception) -> str:
    if not isinstance(error, MarkedYAMLError) or not (mark := error.problem_mark or error.context_mark):
        line = text.count("\n", 0, getattr(error, "position", 0))
        problem = str(error).partition("\n")[0]
        return document.at((line, 0), f"This is not valid YAML: {problem}. Remove that.")
    problem = " ".join(filter(None, (error.context, error.problem)))
    source = [*text.split("\n"), ""][mark.line]
    remedy = (
        "Check the indentation and brackets, and put single quotes around text that holds `: "
        "` or starts with a symbol."
    )
    if "{{" in source:
        remedy = "Put quotes around a value that holds `{{ }}`."
    elif "\\t" in problem or "\t" in source[: mark.column + 1]:
        problem, remedy = "it has a tab", "Indent with spaces."
    elif re.search("[:-]\xa0", "\n".join(text.split("\n")[max(0, mark.line - 1) : mark.line + 1])):
        problem = "this line or the one above has a non-breaking space"
        remedy = "Retype it as a space."
    elif "escape" in problem:
        problem, remedy = "in double quotes, a backslash starts an escape", _USE_SINGLE
    return document.at((mark.line, mark.column), f"This is not valid YAML: {problem}. {remedy}")


@dataclass
class _Builder:
    document: YamlDocument
    stream: Iterator[Any]
    anchors: dict[str, Any] = field(default_factory=dict)
    count: int = 0

    def fail(self, event: Any, message: str) -> RocreportError:
        return RocreportError(self.document.at((event.start_mark.line, event.start_mark.column), message))

    def build(self) -> None:
        for event in self.stream:
            if isinstance(event, events.DocumentStartEvent):
                if self.document.value is None:
                    self.document.value = self.node(next(self.stream), ())
                elif getattr(next(self.stream), "value", None) != "":
                    raise self.fail(event, "A second YAML document starts here. Remove the `---`.")
        self.document.values.setdefault((), (0, 0))

    def grow(self, event: Any, depth: int, value: Any = None) -> None:
        """Counts one more value and, for an alias, all those inside the `value` that it repeats."""
        self.count += 1
        if problem := _too_large(self.count, depth):
            raise self.fail(event, problem)
        for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            self.grow(event, depth + 1, inner)

    def node(self, event: Any, path: Keys) -> Any:
        self.document.values[path] = event.start_mark.line, event.start_mark.column
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                problem = f"The alias *{event.anchor} has no finished anchor above it"
                raise self.fail(event, f"{problem}. Add one, or quote it.")
            self.grow(event, len(path), self.anchors[event.anchor])
            return self.anchors[event.anchor]
        if event.tag and not (isinstance(event, events.ScalarEvent) and str(event.tag).endswith(":str")):
            problem = f"A spec has no use for the tag {quote(event.tag)}"
            raise self.fail(event, f"{problem}. Remove it, or quote the text.")
        self.grow(event, len(path))
        if isinstance(event, events.ScalarEvent):
            value = self.scalar(event, path)
        elif isinstance(event, events.SequenceStartEvent):
            items = self.until(events.SequenceEndEvent)
            value = [self.node(item, (*path, at)) for at, item in enumerate(items)]
        else:
            value = self.mapping(path)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), end):
            yield event

    def mapping(self, path: Keys) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for event in self.until(events.MappingEndEvent):
            if not isinstance(event, events.ScalarEvent):
                remedy = "Put single quotes around text that starts with {{."
                raise self.fail(event, f"A key must be plain text. {remedy}")
            if event.value in entries:
                first = self.document.keys[*path, event.value][0] + 1 + self.document.offset
                problem = f"The key {quote(event.value)} is a duplicate of the one on line {first}"
                raise self.fail(event, f"{problem}. Keep one.")
            self.document.keys[*path, event.value] = event.start_mark.line, event.start_mark.column
            entries[event.value] = self.node(next(self.stream), (*path, event.value))
        merged = entries["<<"] if isinstance(entries.get("<<"), list) else [entries.get("<<")]
        if all(isinstance(part, dict) for part in merged):
            del entries["<<"]
            return {name: value for part in [*reversed(merged), entries] for name, value in part.items()}
        return entries

    def scalar(self, event: Any, path: Keys) -> Any:
        text: str = event.value
        if event.style in ("|", ">"):
            self.document.blocks.add(path)
        if event.style == '"' and (_ESCAPE.search(text) or ("\n" in text and path[-1:] == ("file",))):
            problem = "In double quotes, a backslash as in \\beta becomes a control character"
            raise self.fail(event, f"{problem}. {_USE_SINGLE}")
        if event.style or event.tag:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return plain_scalar(text)


def plain_scalar(text: str) -> Any:
    """The value of unquoted text in YAML: a number, a boolean, null or the text itself."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"[-+]?([0-9]{1,30}|[0-9]{1,3}(_[0-9]{3}){1,9})", text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text


def _too_large(count: int, depth: int) -> str | None:
    if count > limits.SPEC_VALUES:
        problem = f"With its aliases expanded, the spec has more than the limit of {limits.SPEC_VALUES:,}"
        return f"{problem} values. Keep long tables in a file, and name it with `file:`."
    if depth > limits.SPEC_DEPTH:
        return f"The spec is nested deeper than the limit of {limits.SPEC_DEPTH} levels. Check its brackets."
    return None


def from_mapping(spec: Mapping[Any, Any]) -> YamlDocument:
    """A spec given in Python, as the plain values that YAML would give."""
    count = 0

    def plain(value: Any, depth: int) -> Any:
        nonlocal count
        count += 1
        if problem := _too_large(count, depth):
            raise YamlDocument("spec").error(problem)
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, Mapping):
            return {as_text(plain(name, depth)): plain(item, depth + 1) for name, item in value.items()}
        if isinstance(value, list | tuple | range):
            return [plain(item, depth + 1) for item in value]
        return str(value) if isinstance(value, PurePath | date) else value

    return YamlDocument("spec", plain(spec, 0))


def to_yaml(spec: Any) -> str:
    value = from_mapping(spec).value  # A copy, since the next line changes it.
    walk_tree(value)  # Text of several lines becomes a block, in which backslashes stay as they are.
    yaml, stream = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(value, stream)
    return stream.getvalue()
