"""What has moved since a baseline."""

from rocreport.base.plain import plain
from rocreport.document.checks import Comparison
from rocreport.pipeline import baseline
from rocreport.pipeline.run import Run


def comparison(run: Run) -> Comparison | None:
    if run.baseline is None:
        return None
    headlines = {name: result.headlines for name, result in run.results.items()}
    checked = {path for check in run.checks for path in check.saw}
    values = plain({name: result.values for name, result in run.results.items()}, (None, None))
    for name, result in run.results.items():
        is_private = any(run.privacy.is_private(own.source) for own in result.sources)
        if is_private and baseline.has_small_group(run.baseline.get(name), run.spec.settings.min_rows):
            values[name].pop("groups", None)
    return baseline.compare(run.baseline, values, headlines, checked)
