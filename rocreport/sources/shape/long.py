"""Turns a row for each case and model into a row for each case, with a column for each model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError, raise_all
from rocreport.base.names import quote, suggest
from rocreport.sources.cells.column import PART, ROW, Column
from rocreport.sources.cells.rows import Rows, differing, remembered
from rocreport.sources.options.shape import Long
from rocreport.sources.shape.joins import case_hint, keys_of, spell_key
from rocreport.sources.shape.plan import Plan
from rocreport.stats.arrays import Ints


class Pivot:
    def __init__(self, plan: Plan, long: Long) -> None:
        self.ids = [Column(name, plan.at("long", "id")) for name in long.id]
        self.name = Column(long.name, plan.at("long", "name"))
        self.value = Column(long.value, plan.at("long", "value"))
        self.columns = [*self.ids, self.name, self.value]

    @remembered
    def cases(self, rows: Rows) -> Ints:
        """For each row, the index of the first row of its case. A row without an id is a case of its own."""
        frame = keys_of(rows, self.ids).to_frame("id").with_row_index("at")
        first = pl.when(pl.col("id").is_null()).then("at").otherwise(pl.col("at").min().over("id"))
        return frame.select(first.cast(pl.Int64)).to_series().to_numpy()

    def widen(self, rows: Rows, plain: Sequence[Column], models: Sequence[Column]) -> Rows:
        """A row for each case, with the table's `plain` columns and one for each of `models`.

        The models are named in the column `name`, and their cells come from the column `value`.
        """
        for column in self.ids:
            if (blank := rows.ids(column).is_null()).any():
                place = rows.place(blank, column)
                raise SpecError(f"{place} is missing. Give every row the id of its case.", *column.at)
        firsts, case = np.unique(self.cases(rows), return_inverse=True)
        # For each column of the result: the column that it is taken from, and the row for each case.
        picks = {column.frame_name: (column, self._agreed(rows, column, firsts, case)) for column in plain}
        listed = rows.categories(self.name)
        unknown = [model for model in models if listed.index(model.name) is None]
        raise_all([self._unknown(rows, model, listed.names) for model in unknown])
        for model in models:
            of_model = np.flatnonzero(listed.codes == listed.index(model.name))
            self._refuse_repeats(rows, model, of_model, case)
            index = np.full(len(firsts), -1)
            index[case[of_model]] = of_model
            picks[model.frame_name] = self.value, pl.Series(index).replace(-1, None)
        columns = {name: rows.frame[name].gather(firsts) for name in (ROW, PART) if name in rows.frame}
        homes = {}
        for target, (source, picked) in picks.items():
            columns[target] = rows.frame[source.frame_name].gather(picked)
            for name in (ROW, PART):
                if (numbers := rows.coordinates(name, source)) is not None:
                    columns[name + target] = numbers.gather(picked)
            if source.frame_name in rows.homes:
                homes[target] = rows.homes[source.frame_name]
        return replace(rows, frame=pl.DataFrame(columns), homes=homes)

    def _agreed(self, rows: Rows, column: Column, firsts: Ints, case: Ints) -> pl.Series:
        """For each case, the first row with a value in this column. Refuses a case whose rows disagree."""
        ids = rows.ids(column)
        filled = np.flatnonzero(ids.is_not_null().to_numpy())
        index = np.full(len(firsts), len(rows))
        np.minimum.at(index, case[filled], filled)
        index = np.where(index < len(rows), index, firsts)
        if (wrong := differing(ids, ids.gather(index[case]))).any():
            second = int(wrong.arg_true()[0])
            first = int(index[case[second]])
            cells = rows.text(column)
            whose = f"{rows.place(second, column)}: the id {spell_key(rows, self.ids, second)}"
            there = f"{quote(cells[first])} in {rows.unit} {rows.numbering()[first]}"
            problem = f"{whose} has {quote(cells[second])} here, but {there}"
            remedy = "Correct one, or add a column to `id` if these are different cases"
            if column.key in (self.name.key, self.value.key):
                remedy = f"With `long`, each value of {quote(self.name.name)} is a column: name those instead"
            raise SpecError(f"{problem}. {remedy}.{case_hint(rows, self.ids, first, second)}", *column.at)
        return pl.Series(index)

    def _unknown(self, rows: Rows, model: Column, names: Sequence[str]) -> SpecError:
        problem = f"{quote(model.name)} is no column of {rows.origins[0]}, nor in its {quote(self.name.name)}"
        return SpecError(f"{problem}. {suggest(model.name, names, 'names there')}", *model.at)

    def _refuse_repeats(self, rows: Rows, model: Column, of_model: Ints, case: Ints) -> None:
        if (twice := ~pl.Series(case[of_model]).is_first_distinct()).any():
            second = int(of_model[twice.arg_true()[0]])
            first = int(of_model[np.argmax(case[of_model] == case[second])])
            whose = f"{rows.place(second, self.name)}: the id {spell_key(rows, self.ids, second)}"
            earlier = f"{rows.unit} {rows.numbering()[first]}"
            problem = f"{whose} has a second row for {quote(model.name)}, after {earlier}"
            remedy = "Keep one, with `where` if a column tells them apart, or add that column to `id`."
            raise SpecError(f"{problem}. {remedy}{case_hint(rows, self.ids, first, second)}", *self.ids[0].at)
