"""Dates as people type them give the same rows to `where` and the same groups to `by`."""

from datetime import date, datetime, timedelta, timezone

import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from helpers import refusal, results

import rocreport

DAYS = [date(2026, 7, 30), date(2026, 8, 3), date(2026, 8, 31), date(2026, 9, 5)]
MONTHS = {"2026-07": 2, "2026-08": 4, "2026-09": 2}
BY_MONTH = {"kind": "roc", "by": {"column": "d", "every": "month"}}


def table(cells):
    return {"y": [0] * len(cells) + [1] * len(cells), "p": [0.2, 0.7] * len(cells), "d": [*cells, *cells]}


def months(cells=None, frame=None, **source):
    """The number of rows in each month."""
    frame = frame if cells is None else pl.DataFrame(table(cells))
    groups = results({"label": "y", "scores": "p"} | source, BY_MONTH, frame=frame)["roc"]["groups"]
    return {name: 2 * group["scores"]["p"]["n_positive"] for name, group in groups.items()}


def spelt(pattern):
    return [day.strftime(pattern) for day in DAYS]


@pytest.mark.parametrize(
    ("cells", "style"),
    [
        *((spelt(pattern), None) for pattern in (
            "%Y-%m-%dT23:30:00-08:00", "%Y/%m/%d", "%Y%m%d", "%Y%m%d.0", "%d/%m/%Y 10:00", "%m/%d/%Y 1:05 PM",
            "%d.%m.%Y", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%d%b%Y", "%d%b%Y:09:30:00", "%B %d, %Y",
            "%a, %d %b %Y", "%b %Y", "%B %Y", "%Y-%m", "%m/%Y", "%Ym%m", "%Y %b", "%a %b %d %H:%M:%S %Y",
        )),
        (["30th July 2026", "3rd Aug 2026", "31st Aug. 2026", "5 Sept 2026"], None),
        (["1/7/26", "3/8/26", "4/8/26", "5/9/26"], "day_first"),
        (["7/1/26", "8/3/26", "8/4/26", "9/5/26"], "month_first"),
        ([46233, 46237, 46265, 46270], "excel"),
        ([46233.5, 46237.0, 46265.99, 46270.25], "excel"),
        (spelt("%d%m%Y"), "%d%m%Y"),
        (spelt("%b-%y"), "%b-%y"),
        (spelt("%y/%m/%d"), "%y/%m/%d"),
        (spelt("%Y-%m-%d"), "%d%m%Y"),
        (DAYS, "month_first"),
    ],
    ids=str,
)  # fmt: skip
def test_where_and_by_agree(cells, style):
    assert months(cells, dates=style) == MONTHS
    for wanted in (
        {"from": "2026-08-01", "to": "2026-08-31"},
        {"above": "2026-07", "to": "2026-08"},
        "2026-08",
    ):
        assert months(cells, dates=style, where={"d": wanted}) == {"2026-08": 4}


def test_a_day_is_found_in_any_spelling():
    assert months(spelt("%d/%m/%Y"), where={"d": "2026-08-03"}) == {"2026-08": 2}
    assert 'no row with "2026-08-04"' in refusal(
        {"columns": table(spelt("%d/%m/%Y")), "label": "y", "scores": "p", "where": {"d": "2026-08-04"}},
        "roc",
    )


def test_the_order_that_the_whole_column_shows_holds_after_where():
    frame = pl.DataFrame(table(spelt("%d/%m/%Y")) | {"site": list("abab") * 2})
    assert months(frame=frame, where={"site": "b"}) == {"2026-08": 2, "2026-09": 2}


def test_a_later_part_has_the_order_that_an_earlier_one_shows(tmp_path):
    for name, cells in (("1.csv", ["30/07/2026"]), ("2.csv", ["03/08/2026"])):
        pl.DataFrame(table(cells)).write_csv(tmp_path / name)
    assert months(file=str(tmp_path), where={"d": {"from": "2026-08"}}) == {"2026-08": 2}


def test_the_open_end_of_a_database():
    assert months(["2026-08-03", "9999-12-31"], where={"d": {"below": "2027-01"}}) == {"2026-08": 2}


def test_a_short_year_lies_in_the_past():
    assert list(months(["03-Aug-45", "03-Aug-99", "03-Aug-26"])) == ["1945-08", "1999-08", "2026-08"]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["03/04/2026", "05/04/2026"], "`dates: day_first` or `dates: month_first`"),
        (["13/04/2026", "04/13/2026"], 'row 2, column "d": "04/13/2026" has the month first'),
        (["2026-01-07 00:00:00", "13/07/2026"], "another form"),
        (["46029", "13/07/2026"], "another form"),
        (["26/07/30", "26/08/03"], "`dates: '%y/%m/%d'`"),
        (["26-06-01", "26-07-01"], "`dates: '%y-%m-%d'`"),
        (["26-Aug-25", "26-Sep-02"], "`dates: '%y-%b-%d'`"),
        (["15-Mar-26", "31-Mar-33"], "may be in 1933 or in 2033"),
        (["Aug-26", "Sep-26"], "`dates: '%b-%y'`"),
        (["46233", "46237"], "`dates: excel`"),
        (["2026-02-30", "2026-02-03"], "no day of the calendar"),
        (["5 Foo 2026", "5 Aug 2026"], "no day of the calendar"),
        (["2026-02-03", "soon"], 'row 2, column "d": "soon" is not a date'),
    ],
)
def test_refusals(cells, words):
    with pytest.raises(rocreport.RocreportError) as caught:
        months(cells)
    assert words in str(caught.value)


@pytest.mark.parametrize("style", ["european", "%d/%m", "%Q"])
def test_a_style_that_is_none(style):
    with pytest.raises(rocreport.RocreportError, match="no way of writing dates"):
        months(DAYS, dates=style)


@pytest.mark.parametrize("style", [None, "day_first"])
def test_a_column_that_excel_half_converted(style, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "m/d/yy"}) as book:
        sheet = book.add_worksheet()
        for at, (name, cells) in enumerate(table([date(2026, 3, 8), "31/08/2026"]).items()):
            sheet.write_column(0, at, [name, *cells])
    with pytest.raises(rocreport.RocreportError, match="swaps their days and months"):
        months(file=str(tmp_path / "t.xlsx"), dates=style)


@pytest.mark.parametrize("shown_as", ["%td", "%tdDD/NN/CCYY", "%tm"])
def test_the_dates_of_stata(shown_as, tmp_path):
    days = [(day - date(1960, 1, 1)).days for day in DAYS]
    cells = [12 * 66 + day.month - 1 for day in DAYS] if shown_as == "%tm" else days
    frame = pd.DataFrame(table(cells)).astype({"d": "float32"})
    frame.to_stata(path := tmp_path / "t.dta", write_index=False, version=118)
    before, _, after = path.read_bytes().rpartition(b"%9.0g".ljust(57, b"\0"))
    path.write_bytes(before + shown_as.encode().ljust(57, b"\0") + after)
    meta = pyreadstat.read_dta(path, metadataonly=True)[1]
    assert (meta.readstat_variable_types["d"], meta.original_variable_types["d"]) == ("float", shown_as)
    assert months(file=str(path)) == MONTHS


@pytest.mark.parametrize("zone", [timezone(timedelta(hours=-3, minutes=-30)), "America/St_Johns"], ids=str)
def test_zoned_times_keep_their_own_day(zone, tmp_path):
    times = pd.DatetimeIndex([datetime(day.year, day.month, day.day, 23, 30) for day in DAYS]).tz_localize(
        zone
    )
    frame = pd.DataFrame(table(list(times)))
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert months(file=str(path)) == months(frame=frame) == months(frame=pa.table(frame)) == MONTHS
    for cells in (frame["d"], pd.DatetimeIndex(frame["d"]), frame["d"].array, pa.chunked_array([frame["d"]])):
        report = rocreport.evaluate(frame["y"], frame["p"], by={"column": cells, "every": "day"}, jobs="roc")
        assert list(report.results["jobs"]["roc"]["groups"]) == list(map(str, DAYS))
