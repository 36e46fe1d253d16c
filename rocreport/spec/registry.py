"""Kind name to class, through the entry point group `rocreport.jobs`."""

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.plugins import Registry
from rocreport.job import Job
from rocreport.spec.layout import Layout

_KINDS = Registry("rocreport.jobs", "kind", Job)

provider = _KINDS.provider


def load(name: str) -> type[Job]:
    kind = _KINDS.load(name, "kind")
    for option, field in kind.model_fields.items():
        if (key := field.alias or option) in Layout.model_fields:
            problem = f"The plugin {provider(name)} gives the kind {quote(name)} an option `{key}`"
            raise SpecError(f"{problem}, which every job has already. Upgrade it, or rename that.", "kind")
    return kind


def load_all() -> tuple[dict[str, type[Job]], list[str]]:
    """The kinds that work, and what is wrong with the others."""
    kinds, problems = {}, []
    for name in _KINDS.entries:
        try:
            kinds[name] = load(name)
        except SpecError as mistake:
            problems.append(mistake.message)
    return kinds, problems
