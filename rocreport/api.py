"""The Python interface: `build` and the report that it returns."""

import html
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from rocreport.base.errors import RocreportError
from rocreport.base.output import check_page_name, check_targets, write_files
from rocreport.spec import document
from rocreport.writers import runtime
from rocreport.writers.draft import Draft


class Report:
    """A computed spec."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    @cached_property
    def results(self) -> dict[str, Any]:
        """The results, as the JSON file holds them."""
        return self._draft.run.stored()

    @cached_property
    def charts(self) -> dict[str, dict[str, Any]]:
        """Altair charts by job id and name. One that is put back, restyled, is the one that `save` draws."""
        return {name: section.charts for name, section in self._draft.sections.all().items()}

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        static: bool = False,
        templates: str | os.PathLike[str] | None = None,
    ) -> Path:
        """Write the page. `static` and `templates` are as on the command line."""
        check_targets([Path(path)], self._draft.inputs)
        check_page_name(Path(path))
        write_files(
            {
                Path(path): self._draft.page(
                    static=static, templates=None if templates is None else Path(templates)
                )
            }
        )
        return Path(path)

    def _repr_html_(self) -> str:
        # A frame keeps the notebook's styles and scripts apart from the report's.
        content = html.escape(self._draft.page().decode())
        title = html.escape(self._draft.run.spec.title)
        frame = (
            f'<iframe class="rocreport" title="{title}" style="width:100%;height:800px;border:0" '
            f'srcdoc="{content}"></iframe>'
        )
        return f"<div>{frame}<script>{runtime.asset('host.js')}</script></div>"

    def __repr__(self) -> str:
        return f"<Report {self._draft.run.spec.title!r}: {', '.join(self._draft.jobs())}>"


def build(spec: str | os.PathLike[str] | Mapping[str, Any], data: Mapping[str, Any] | None = None) -> Report:
    """Compute a spec, given as a path or a dict. Paths in a dict are relative to the current folder.

    `data` supplies or replaces sources' tables, by name. A mistake raises RocreportError; a failed
    check does not.
    """
    if data is not None and not isinstance(data, Mapping):
        raise RocreportError(
            '`data` must map the names of sources to frames, as in data={"patients": frame}.'
        )
    if isinstance(spec, Mapping):
        return Report(Draft(document.from_mapping(spec), Path.cwd(), data).compute_for_page())
    return Report(Draft.of_file(Path(spec), data).compute_for_page())
