"""The headlines and the findings."""

from collections.abc import Iterator

from rocreport.base.numbers import p_value, percent
from rocreport.jobs.multiclass import classes, tables
from rocreport.jobs.shared.wording import described
from rocreport.results.result import Result
from rocreport.results.text import Estimate, Sentence
from rocreport.results.tidy import Tidy


def describe(result: Result) -> Result:
    tidy, (whole,) = result.tidy, result.tidy.whole
    top = [name for name in tidy.measures if name.startswith("top_") and name != "top_1"][:1]
    names = ["accuracy", *top, "macro_f1", "macro_auc" if "macro_auc" in tidy.measures else "kappa"]
    of = f"{len(classes.weakest(tidy)):,} classes"
    headlines = [whole.headline(name, of=of) for name in names[:3] if whole.value(name) is not None]
    return described(result, tables.of(tidy), _findings(tidy), headlines)


def _findings(tidy: Tidy) -> Iterator[str | Sentence]:
    (whole,), weakest, mistakes = tidy.whole, classes.weakest(tidy), classes.confused(tidy)
    totals = [sum(own["amount"]) for own in tidy.frames["confusion"].partition_by("true_class")]
    lead = f"Across {whole.rows('classes').height:,} classes, the accuracy is "
    versus = ", where always calling the commonest class gives "
    guess = Estimate(max(totals) / sum(totals))
    yield tidy.sentence(lead, whole.estimate("accuracy"), versus, guess, ".")
    if not (mistakes.height and weakest[1:]):
        return
    p = p_value(classes.recall_p(tidy), named=True)
    if classes.recalls_differ(tidy):
        lead = f"The classes' recalls differ ({p}). In these data the weakest class is {weakest[0]}"
        yield tidy.sentence(
            f"{lead}, with a recall of ", classes.of(whole)[weakest[0]].estimate("recall"), "."
        )
    elif classes.recall_p(tidy) is not None:
        yield f"No clear difference shows between the classes' recalls ({p}), which does not rule one out."
    true, called, _, share = mistakes.row(0)
    mistake = f"{percent(share)} of the {tidy.unit} labelled {true} are called {called}"
    yield f"The commonest mistake is that {mistake}."
