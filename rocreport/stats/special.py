"""SciPy's special functions, loaded on first use.

Loading them takes a tenth of a small report's time. A ROC curve needs none, and is drawn meanwhile.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def _on_first_use(name: str) -> Callable[..., Any]:
    return lambda *arguments, **options: getattr(import_module("scipy.special"), name)(*arguments, **options)


betainc = _on_first_use("betainc")
betaincinv = _on_first_use("betaincinv")
chdtrc = _on_first_use("chdtrc")
expit = _on_first_use("expit")
fdtrc = _on_first_use("fdtrc")
log_expit = _on_first_use("log_expit")
logit = _on_first_use("logit")
logsumexp = _on_first_use("logsumexp")
ndtr = _on_first_use("ndtr")
ndtri = _on_first_use("ndtri")
stdtr = _on_first_use("stdtr")
stdtrit = _on_first_use("stdtrit")
