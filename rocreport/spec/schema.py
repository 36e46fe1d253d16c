"""The JSON Schema of a spec, from the same models that validate one."""

import ast
import inspect
import textwrap
from contextlib import suppress
from copy import deepcopy
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core.core_schema import ModelSchema

from rocreport.base.options import Options
from rocreport.sources.options.source import SourceOptions
from rocreport.spec import registry
from rocreport.spec.layout import Layout
from rocreport.spec.model import Settings

_BRACES = {"pattern": r"\{\{[\s\S]*\}\}"}


def _field_docs(model: type) -> dict[str, str]:
    """The string under each field. Pydantic could read these itself, but only by slowing every start."""
    docs = {}
    for base in reversed(model.__mro__):
        if issubclass(base, Options):
            with suppress(OSError, TypeError):  # A class may have no source.
                (definition,) = ast.parse(textwrap.dedent(inspect.getsource(base))).body
                for pair in pairwise(getattr(definition, "body", ())):
                    match pair:
                        case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                            docs[name] = inspect.cleandoc(text)
    return docs


class _Documented(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        generated, docs = super().model_schema(schema), _field_docs(schema["cls"])
        for name in docs.keys() & generated.get("properties", {}).keys():
            generated["properties"][name]["description"] = docs[name]
        return generated


def _allow_expressions(part: JsonSchemaValue, definitions: JsonSchemaValue) -> None:
    """Lets each value in this part be text with `{{ }}`. Titles and defaults stay outside the `anyOf`."""

    def widened(value: Any) -> Any:
        if not (isinstance(value, dict) and value):
            return value
        _allow_expressions(value, definitions)
        # In an `anyOf`, a wrong key or item would be blamed on the whole mapping or list.
        if (kind := value.get("type")) in ("object", "array"):
            return value | {"type": [kind, "string", *["null"] * (kind == "object")], **_BRACES}
        if "$ref" in value and "properties" in definitions[value["$ref"].rpartition("/")[2]]:
            return value
        outside = {name: value.pop(name) for name in ("title", "description", "default") if name in value}
        choices = value["anyOf"] if value.keys() == {"anyOf"} else [value]
        return {"anyOf": [*choices, {"$ref": "#/$defs/Expression"}], **outside}

    for name in part.keys() & {"items", "additionalProperties"}:
        part[name] = widened(part[name])
    if "properties" in part:
        part["properties"] = {name: widened(deepcopy(field)) for name, field in part["properties"].items()}
    for choice in part.get("anyOf", ()):
        _allow_expressions(choice, definitions)


def schema() -> dict[str, Any]:
    kinds = registry.load_all()[0]
    models: list[type[BaseModel]] = [Settings, SourceOptions, Layout, *kinds.values()]
    references, shared = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_Documented
    )
    definitions = shared["$defs"]

    def name_of(model: type[BaseModel]) -> str:
        return str(references[model, "validation"]["$ref"].rpartition("/")[2])

    root = definitions.pop(name_of(Settings))
    layout = definitions[name_of(Layout)]["properties"]
    for kind in kinds.values():
        definitions[name_of(kind)]["properties"].update(layout)
    root["properties"]["sources"]["additionalProperties"] = references[SourceOptions, "validation"]
    root["properties"]["jobs"]["items"] = {
        "type": "object",
        # One with only an id changes an included job.
        "anyOf": [{"required": ["kind"]}, {"required": ["id"]}],
        "properties": {"kind": {"enum": list(kinds)}},
        # `if` rather than `oneOf`, so that an editor reports against the chosen kind alone.
        "allOf": [
            {
                "if": {"type": "object", "properties": {"kind": {"const": name}}, "required": ["kind"]},
                "then": references[kind, "validation"],
            }
            for name, kind in kinds.items()
        ],
    }
    for model in (root, *definitions.values()):
        _allow_expressions(model, definitions)
    for model in definitions.values():
        if "properties" in model:
            model.update(type=["object", "string", "null"], **_BRACES)
    definitions["Expression"] = {"type": "string", **_BRACES}
    del root["required"]  # A file that is included, or that includes others, need have no jobs.
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **root, "title": "rocreport spec", "$defs": definitions}
