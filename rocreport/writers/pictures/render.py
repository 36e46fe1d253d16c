"""A chart to a picture."""

import json
from concurrent.futures import Future
from typing import Any

from rocreport.charts import theme
from rocreport.charts.placement import placed
from rocreport.writers.pictures import engine


def convert(spec: theme.Spec, kind: str, **options: Any) -> Future[Any]:
    """To svg, png or pdf. No URL is allowed, so that a plugin's chart cannot reach the network."""
    text = json.dumps(placed(theme.still(spec)))
    return engine.shared().submit(f"vegalite_to_{kind}", vl_spec=text, allowed_base_urls=[], **options)
