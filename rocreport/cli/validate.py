"""`rocreport validate`."""

from functools import partial
from itertools import product

from rocreport.base.names import plural
from rocreport.cli import each
from rocreport.cli.commands import Validate
from rocreport.cli.outcome import print_outcome
from rocreport.cli.terminal import progress_line, say
from rocreport.draft import Draft
from rocreport.spec.given import Given


def run(command: Validate) -> int:
    given = Given.of_flags(command.params, command.files)
    if not command.each:
        return _validate(command, given)
    cases = (each.at(given, picked) for picked in product(*each.settings(command.spec, command.each, given)))
    return each.run_all(
        {title: partial(_validate, command, settings) for title, settings in cases}, "validate"
    )


def _validate(command: Validate, given: Given) -> int:
    with progress_line():
        draft = Draft.of_file(command.spec, baseline=command.baseline, given=given).compute()
    print_outcome(draft)
    say(f"{command.spec} is valid: {plural(len(draft.jobs()), 'job')}.")
    return 0
