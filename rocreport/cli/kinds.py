"""`rocreport kinds`."""

from rocreport.cli.commands import Kinds
from rocreport.cli.terminal import say
from rocreport.spec import registry


def run(_: Kinds) -> None:
    working, problems = registry.load_all()
    for name, kind in working.items():
        summary = (kind.__doc__ or "").strip().partition("\n")[0]
        print(f"{name:<21} {summary}")
    for problem in problems:
        say(problem, error=True)
