"""What findings say of a cut-off that rows chose: how it does out of bag, and how sure its target is."""

import math

from rocreport.base.names import plural
from rocreport.base.numbers import exact
from rocreport.results.text import Estimate
from rocreport.results.tidy import Series

Words = list[str | Estimate]


def out_of_bag(series: Series, measure: str) -> Words:
    """Follows a sentence that has given this measure."""
    value = series.out_of_bag(measure)
    return (
        []
        if value is None
        else [" Out of bag, which allows for having chosen the cut-off here, it is ", Estimate(value), "."]
    )


def shortfall(series: Series, option: str = "cutoff") -> str:
    """A sentence on the target that this option of the job set, with a space before it; or else nothing."""
    rows = series.rows("targets").to_dicts()
    if not (row := next((row for row in rows if row["option"] == option), None)):
        return ""
    target, chance = f"a {row['measure']} of {exact(row['target'])}", row["shortfall_chance"]
    if row["assured"]:
        confidence = f"with {series.tidy.level} confidence"
        return f" The cut-off of {series.title} is chosen to reach {target} in new data, {confidence}."
    if chance is None or row["target"] == 1:
        return f" A cut-off chosen for {target} may fall short of that in new data."
    cases = plural(row["n"], "positive" if row["measure"] == "sensitivity" else "negative")
    often = f"in up to {math.ceil(100 * chance - 1e-9)}% of studies"  # Rounded up, since it is a bound.
    return f" A cut-off chosen for {target} from {cases} falls short of that in new data {often}."
