"""What a report's summary says of each source."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress

from rocreport.base.names import listing
from rocreport.document.model import Source
from rocreport.pipeline.privacy import Privacy
from rocreport.pipeline.sweeps import horizons, parameters
from rocreport.results.result import Result
from rocreport.sources.catalog import Catalog
from rocreport.sources.stores.base import NeedsRows
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.dictionary_check import check_dictionary


def of(name: str, privacy: Privacy, results: Mapping[str, Result]) -> Source:
    """The source at the spec's own parameters. If only swept jobs read it, the source across their sweep."""
    spec, analysed, readers = privacy.spec, dict[Hashable, list[str]](), set[str]()
    for job, catalog, result in _steps(privacy, results):
        for read in (read for read in result.sources if read.source == name):
            analysed.setdefault(catalog.key(name), []).extend(read.scores)
            readers.add(job)
    for swept in spec.sweeps.values() if readers <= spec.sweeps.keys() else ():
        catalogs = [privacy.within(step.spec).catalog for step in swept.steps]
        if any(sources.key(name) != name and sources.key(name) in sources.opened for sources in catalogs):
            forms = [_source(sources, name, analysed.get(sources.key(name), [])) for sources in catalogs]
            return _across(parameters.titles(swept), forms)
    return _source(privacy.catalog, name, analysed.get(name, []))


def _steps(privacy: Privacy, results: Mapping[str, Result]) -> Iterator[tuple[str, Catalog, Result]]:
    """Each job's result, or its result at each value that it sweeps, with the catalog that it read."""
    for job, result in results.items():
        sweep = result.sweep if job in privacy.spec.sweeps else None
        by_step = [step.result for step in sweep.steps] if sweep else [result]
        for spec, step in zip(privacy.spec.at_each_step(job), by_step, strict=True):
            yield job, privacy.within(spec).catalog, step


def _source(catalog: Catalog, name: str, analysed: Sequence[str]) -> Source:
    if not isinstance(source := catalog.get(name), Dataset):
        return Source(name, source.origin, source.in_words().facts())
    with suppress(NeedsRows):
        source.size()
    check_dictionary(source, catalog.options[name].dictionary)
    tables = [at_horizon.table(name) for at_horizon in catalog.by_horizon(name)]
    return Source(name, source.origin, horizons.facts(tables, analysed))


def _across(titles: Sequence[str], forms: Sequence[Source]) -> Source:
    """Merges a source's facts at each value of a sweep. Of over three that differ, it gives the two ends."""
    by_step = [dict(form.facts) for form in forms]
    merged = []
    for label in dict.fromkeys(label for facts in by_step for label in facts):
        if len({facts.get(label) for facts in by_step}) == 1:
            merged.append((label, by_step[0][label]))
        else:
            pairs = zip(titles, by_step, strict=True)
            texts = [f"{facts[label]} ({title})" for title, facts in pairs if label in facts]
            merged.append((label, "; ".join([texts[0], texts[-1]] if texts[3:] else texts)))
    return Source(forms[0].name, listing(dict.fromkeys(form.origin for form in forms), most=3), merged)
