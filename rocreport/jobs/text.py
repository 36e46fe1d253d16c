"""Prose."""

from rocreport.job import Context, Job, Result
from rocreport.options import Name


class Text(Job):
    """Markdown with TeX math and `{{ }}` values."""

    text: Name
    """The Markdown."""

    def compute(self, context: Context) -> Result:
        return Result()
