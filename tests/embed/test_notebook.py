import os

import nbformat
from helpers import awaken
from nbclient import NotebookClient


def test_a_report_and_a_chart_show_themselves(write, wheel, tmp_path, visit):
    cells = [
        "import rocreport\nreport = rocreport.build('specs/spec.yaml')\nreport",
        "report.charts['roc']['curves']",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute(env=os.environ | wheel)
    report, chart = (cell.outputs[-1].data["text/html"] for cell in notebook.cells)
    assert "vega-lite" in chart
    write({"shown.html": f"<!doctype html><meta charset=utf-8>{report}"})
    frame = visit(tmp_path / "shown.html").frame_locator("iframe")
    frame.locator("footer").wait_for()
    assert awaken(frame) == 5
