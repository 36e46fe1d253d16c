"""What a rebuild under --watch takes over from the build before it."""

import pytest
from helpers import typed, write_spec

from rocreport.draft import Draft

TABLE = typed([0, 0, 1, 0, 1], x=[1, 2, 3, 4, 5])
JOB = {"kind": "threshold", "cutoff": 3, "text": "Before"}


@pytest.mark.parametrize(
    ("table", "job", "settings", "is_kept"),
    [
        (
            TABLE,
            JOB | {"text": "TP {{ threshold.scores.x.tp }}"},
            {"title": "Other", "checks": ["1 > 2"]},
            True,
        ),
        (TABLE, JOB | {"cutoff": 4}, {}, False),
        (TABLE, JOB | {"show": ["measures"]}, {}, False),
        (TABLE | {"direction": "lower"}, JOB, {}, False),
        (TABLE, JOB, {"confidence": 0.9}, False),
    ],
)
def test_only_a_change_of_words_keeps_the_results(table, job, settings, is_kept, tmp_path):
    earlier = Draft.of_file(write_spec(tmp_path, TABLE, JOB)).compute_for_page(draw=True)
    result, path = earlier.run.results["threshold"], write_spec(tmp_path, table, job, **settings)
    resumed = Draft.of_file(path)
    resumed.resume(earlier)
    resumed.compute_for_page(draw=True)
    assert (resumed.run.results["threshold"] is result) == is_kept
    assert resumed.page() == Draft.of_file(path).compute_for_page().page()
