"""Reading the earlier results that a run is compared with."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rocreport.base.errors import RocreportError
from rocreport.base.version import VERSION

RESULTS_VERSION = 1

Baseline = Path | Mapping[str, Any]


def jobs_of(baseline: Baseline) -> Mapping[str, Any]:
    """Each job's values, from a results file or its content."""
    name = f"The baseline {baseline}" if isinstance(baseline, Path) else "The baseline"
    remedy = "Give a file that `rocreport build --results` wrote."
    try:
        stored = json.loads(baseline.read_bytes()) if isinstance(baseline, Path) else baseline
    except OSError as error:
        raise RocreportError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError):
        raise RocreportError(f"{name} is not JSON. {remedy}") from None
    if not isinstance(stored, Mapping) or not isinstance(jobs := stored.get("jobs"), Mapping):
        raise RocreportError(f"{name} holds no results. {remedy}")
    if stored.get("version") != RESULTS_VERSION:
        raise RocreportError(
            f"{name} has version {stored.get('version')}, but rocreport {VERSION} reads version "
            f"{RESULTS_VERSION}. Upgrade rocreport, or write the baseline again."
        )
    return jobs
