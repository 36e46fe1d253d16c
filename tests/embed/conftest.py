import pytest

SPEC = """\
sources:
  rows: {file: data.csv, label: y, scores: x}
jobs:
  - kind: roc
  - kind: threshold
"""


@pytest.fixture
def write(tmp_path):
    """Writes files into a project that has a spec and its data in `specs`."""

    def files(content):
        for name, text in content.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")

    files({"specs/spec.yaml": SPEC, "specs/data.csv": "y,x\n0,1\n1,2\n0,3\n1,4\n"})
    return files
