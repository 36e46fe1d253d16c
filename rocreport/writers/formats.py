"""The files of a report, in the format that its name asks for."""

from pathlib import Path
from typing import TYPE_CHECKING

from rocreport.base.errors import RocreportError
from rocreport.base.names import from_system, to_system
from rocreport.writers.signature import signed

if TYPE_CHECKING:
    from rocreport.draft import Draft

_WORD, _MARKDOWN = (".docx",), (".md", ".markdown")
_PAGES, _JSON = (".html", ".htm"), (".json",)
# A report or results under such a name would not open, or would replace a spec, a table or a document.
_OTHERS = (
    ".pdf", ".doc", ".odt", ".rtf", ".tex", ".pptx", ".png", ".svg", ".tif", ".tiff", ".jpg", ".jpeg",
    ".yaml", ".yml", ".py", ".r", ".ipynb", ".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods",
    ".parquet", ".arrow", ".feather", ".npy", ".npz", ".sav", ".zsav", ".dta", ".sas7bdat", ".xpt", ".rds",
    ".gz", ".zip",
)  # fmt: skip


def is_page(target: Path) -> bool:
    return target.suffix.lower() not in (*_WORD, *_MARKDOWN)


def check(target: Path, templates: Path | None) -> None:
    if target.suffix.lower() in (*_OTHERS, *_JSON):
        problem = f"A report is HTML, Word or Markdown, which {target} is not"
        remedy = "End its name in .html, .docx or .md. For a PDF, print the page"
        raise RocreportError(f"{problem}. {remedy}; for figures, use `rocreport export`.")
    if templates and not is_page(target):
        raise RocreportError(f"Templates shape only an HTML report, which {target} is not. Leave them out.")


def check_results(target: Path) -> None:
    if target.suffix.lower() in (*_OTHERS, *_PAGES, *_WORD, *_MARKDOWN):
        raise RocreportError(f"Results are JSON, which {target} is not. End its name in .json.")


def files(draft: "Draft", target: Path, *, static: bool, templates: Path | None) -> dict[Path, bytes]:
    """The report comes last, so that it is replaced only once its pictures are in place."""
    check(target, templates)
    # Word's and Markdown's libraries are slow to import, and a page does without them.
    if is_page(target):
        return {target: draft.page(static=static, templates=templates)}
    if target.suffix.lower() in _WORD:
        from rocreport.writers.word import document as word

        return {target: word.report(draft.document())}
    from rocreport.writers import markdown

    folder = target.with_name(f"{target.stem}-figures")
    text, pictures = markdown.report(draft.document(), from_system(folder.name))
    return signed({folder / to_system(name): content for name, content in pictures.items()}) | {target: text}


def summary(draft: "Draft") -> bytes:
    """Short Markdown for a pull request."""
    from rocreport.writers import markdown

    return markdown.pull_request(draft.document())
