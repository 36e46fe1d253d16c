"""Prose."""

from rocreport.base.options import Name
from rocreport.jobs.shared.contract import Context, Job
from rocreport.results.result import Result


class Text(Job):
    """Markdown with TeX math and `{{ }}` values."""

    text: Name
    """The Markdown."""

    def compute(self, context: Context) -> Result:
        return Result()
