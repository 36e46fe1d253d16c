"""`rocreport schema`."""

import json

from rocreport.cli.commands import Schema
from rocreport.cli.terminal import say
from rocreport.spec import registry
from rocreport.spec.schema import schema


def run(_: Schema) -> None:
    print(json.dumps(schema(), indent=2))
    for problem in registry.load_all()[1]:
        say(problem, error=True)
