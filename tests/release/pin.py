"""Stores what the installed rocreport gives for a release's specs: python tests/release/pin.py FOLDER

Run it once, with that release installed.
"""

import inspect
import json
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import rocreport
import rocreport.job


def output_of(*arguments):
    command = [sys.executable, "-P", "-m", "rocreport", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def exported_files(spec):
    with tempfile.TemporaryDirectory() as folder:
        output_of("export", spec, "-o", folder, "--format", "json", "--format", "csv")
        return sorted(path.name for path in Path(folder).iterdir())


def spec_keys(node, models, path="", inside=()):
    """From the JSON Schema: each key's path, with any default and each value that it lists."""
    if not isinstance(node, dict):
        return
    if (name := node.get("$ref", "").rpartition("/")[2]) and name not in inside:
        yield from spec_keys(models[name], models, path, (*inside, name))
    if "then" in node:
        kind = node["if"]["properties"]["kind"]["const"]
        yield from spec_keys(node["then"], models, f"{path}.{kind}", inside)
    if not isinstance(node.get("default"), dict | None):
        yield f"{path} = {json.dumps(node['default'])}"
    for value in node.get("enum", [node["const"]] if "const" in node else []):
        yield f"{path}: {value}"
    choices = [choice for key in ("anyOf", "oneOf", "allOf") for choice in node.get(key, ())]
    for inner in (*choices, node.get("items"), node.get("additionalProperties")):
        yield from spec_keys(inner, models, path, inside)
    for key, inner in node.get("properties", {}).items():
        yield f"{path}.{key}"
        # Every kind has the same options under `figures`.
        if key != "figures" or path.endswith(".roc"):
            yield from spec_keys(inner, models, f"{path}.{key}", inside)


def public_names():
    """Spec keys, measures, flags, and the Python interface with its arguments."""
    import typer.main

    from rocreport.cli.commands import app

    schema = json.loads(output_of("schema"))
    functions = rocreport.build, rocreport.evaluate, rocreport.Report.save
    return {
        "spec": sorted({key.removeprefix(".") for key in spec_keys(schema, schema["$defs"])}),
        "measures": sorted(metadata.entry_points(group="rocreport.measures").names),
        "flags": [
            f"{name} {flag}"
            for name, command in typer.main.get_command(app).commands.items()
            for parameter in command.params
            for flag in parameter.opts
            if flag.startswith("-")
        ],
        "python": [
            *(
                f"{module.__name__}.{name}"
                for module in (rocreport, rocreport.job)
                for name in module.__all__
            ),
            *(f"Report.{name}" for name in dir(rocreport.Report) if not name.startswith("_")),
            *(
                f"{function.__qualname__}({name})"
                for function in functions
                for name in inspect.signature(function).parameters
            ),
        ],
    }


def pin(folder):
    files = {}
    for spec in sorted(folder.glob("specs/*.yaml")):
        results = json.dumps(rocreport.build(spec).results, separators=(",", ":"))
        (folder / f"results/{spec.stem}.json").write_text(f"{results}\n")
        files[spec.stem] = exported_files(spec)
    for name, lists in {"files": files, "names": public_names()}.items():
        lines = [f" {json.dumps(key)}: {json.dumps(names)}" for key, names in lists.items()]
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    pin(Path(sys.argv[1]))
