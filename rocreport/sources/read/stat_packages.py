"""The files of statistics packages: SPSS, Stata and SAS."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from rocreport.base.names import key
from rocreport.sources.cells.column import Column, locate, mixed_cells
from rocreport.sources.cells.rows import MISSING_LABELS, Rows
from rocreport.sources.options.dictionary import ColumnWords, Dictionary
from rocreport.sources.read.base import Stored, numbered

# Stata counts periods from 1960. pyreadstat converts only some of the formats that say so.
_STATA_PERIODS = {"%td": "d", "%d": "d", "%tc": "ms", "%tm": "mo", "%tq": "q"}
# A longer variable label is a question or a definition, and would not fit an axis.
_LONGEST_TITLE = 60


class PackageReader(Stored):
    """A file of SPSS, Stata or SAS. A code with a value label reads as that label, or as its number."""

    def _load(self, **options: Any) -> tuple[dict[str, Any], Any]:
        import pyreadstat  # Slow to import, and few builds need it.

        kind = {".zsav": "sav", ".xpt": "xport"}.get(self.extension, self.extension[1:])
        if (name := self.options.encoding) and kind != "por":
            with suppress(LookupError):  # pyreadstat knows iconv's names, which Python's latin-1 is not.
                name = codecs.lookup(name).name.replace("_", "-").replace("mac-roman", "macintosh")
            options["encoding"] = name
        try:
            load = getattr(pyreadstat, f"read_{kind}")
            columns, meta = load(self.as_file(), output_format="dict", **options)
            for catalog in self._catalogs():
                meta.value_labels |= pyreadstat.read_sas7bcat(catalog, output_format="dict")[1].value_labels
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
            if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
                raise UnicodeError from None
            raise OSError(str(error)) from None
        return columns, meta

    def _catalogs(self) -> list[Path]:
        """SAS keeps value labels in a file of their own."""
        if self.extension != ".sas7bdat" or isinstance(self.content, bytes):
            return []
        paths = self.content.with_name("formats.sas7bcat"), self.content.with_suffix(".sas7bcat")
        return [path for path in paths if path.is_file()]

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return list(self._load(metadataonly=True)[1].column_names)

    def dictionary(self, given: Dictionary) -> dict[str, ColumnWords]:
        """The file's variable and value labels, overridden by the `given` words.

        Those may name a value by its label or by its code.
        """
        meta, entries = self._load(metadataonly=True)[1], dict(given.entries)
        titles = {name: (label or "").strip() for name, label in meta.column_names_to_labels.items()}
        uses, spelt = Counter(map(key, [*titles, *titles.values()])), {key(name): name for name in entries}
        for name, title in titles.items():
            stated, labels = given[name], meta.value_labels.get(meta.variable_to_label.get(name)) or {}
            words = {key(value): word for value, word in stated.values.items()}
            worded = {
                code: words.get(key(text)) or words.get(key(str(code))) or text
                for code, text in labels.items()
                if text
            }
            # A score's cells are looked up by their codes, and a class's or a group's by their labels.
            values = {str(code): word for code, word in worded.items()}
            values |= {labels[code]: word for code, word in worded.items()}
            suits = 0 < len(title) <= _LONGEST_TITLE and uses[key(title)] == 1 + (key(title) == key(name))
            if values or suits:
                chosen = stated.title or (title if suits else None)
                update = {"title": chosen, "values": values | stated.values}
                entries[spelt.get(key(name), name)] = stated.model_copy(update=update)
        return entries

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        header = self.header(wanted)
        names = {target: header[at] for target, at in locate(header, wanted, self.origin).items()}
        cells, meta = self._load(usecols=list(names.values()) or header[:1])
        columns = [self._column(name, cells[name], meta).alias(target) for target, name in names.items()]
        yield Rows(numbered(columns, len(next(iter(cells.values())))), [self.origin])

    def _column(self, name: str, cells: Sequence[Any], meta: Any) -> pl.Series:
        series = pl.Series(list(cells), strict=False)
        if series.dtype.is_numeric():
            shown_as = (meta.original_variable_types.get(name) or "").replace("%-", "%").lower()
            if periods := [unit for start, unit in _STATA_PERIODS.items() if shown_as.startswith(start)]:
                offsets = pl.lit(series.floor().cast(pl.Int64).cast(pl.String) + periods[0])
                return pl.select(pl.datetime(1960, 1, 1).dt.offset_by(offsets)).to_series()
            if meta.readstat_variable_types.get(name) == "float":
                series = series.cast(pl.Float32)
        if labels := meta.value_labels.get(meta.variable_to_label.get(name)):
            return self._labelled(series, labels, is_ordinal=meta.variable_measure.get(name) == "ordinal")
        return series

    def _labelled(self, codes: pl.Series, labels: Mapping[Any, str], *, is_ordinal: bool) -> pl.Series:
        """Codes with their value labels. `missing` matches a code by its number or by its label."""
        present = codes.drop_nulls().unique().sort()
        spelt = present.cast(pl.String).str.strip_suffix(".0")
        names = [labels.get(code) or plain for code, plain in zip(present, spelt, strict=True)]
        missing = set(map(key, self.options.missing or ()))
        known = [None if missing & {*map(key, pair)} else pair[0] for pair in zip(names, spelt, strict=True)]
        dtype = pl.Enum(list(dict.fromkeys(names))) if is_ordinal else pl.String()
        text = codes.replace_strict(present, known, default=None, return_dtype=pl.String).cast(dtype)
        if not codes.dtype.is_numeric():
            return text
        numbers = codes.cast(pl.String).cast(pl.Float64)
        if self.options.missing is None:  # Without its number, a label such as N/A is missing like any other.
            is_blank = text.cast(pl.String).str.to_lowercase().is_in([*MISSING_LABELS, "missing"])
            numbers = numbers.set(is_blank.fill_null(False), None)
        return mixed_cells(text, numbers)
