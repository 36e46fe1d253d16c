"""Prose."""

from rocreport.base.options import Name
from rocreport.job import Context, Job, Result


class Text(Job):
    """Markdown with TeX math and `{{ }}` values."""

    text: Name
    """The Markdown."""

    def compute(self, context: Context) -> Result:
        return Result()
