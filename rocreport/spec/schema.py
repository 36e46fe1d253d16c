"""The JSON Schema of a spec, from the same models that validate one."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from rocreport import registry
from rocreport.sources.options import SourceOptions
from rocreport.spec.model import Settings


def schema() -> dict[str, Any]:
    kinds = registry.load_all()[0]
    models: list[type[BaseModel]] = [Settings, SourceOptions, *kinds.values()]
    references, shared = models_json_schema([(model, "validation") for model in models])
    definitions = shared["$defs"]
    root = definitions.pop(references[Settings, "validation"]["$ref"].rpartition("/")[2])
    root["properties"]["sources"]["additionalProperties"] = references[SourceOptions, "validation"]
    root["properties"]["jobs"]["items"] = {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": {"enum": list(kinds)}},
        # `if` rather than `oneOf`, so that an editor reports against the chosen kind alone.
        "allOf": [
            {
                "if": {"properties": {"kind": {"const": name}}, "required": ["kind"]},
                "then": references[kind, "validation"],
            }
            for name, kind in kinds.items()
        ],
    }
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **root, "title": "rocreport spec", "$defs": definitions}
