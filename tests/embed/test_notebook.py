import os

import nbformat
from helpers import awaken
from nbclient import NotebookClient

import rocreport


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
    assert awaken(frame) == 2


def test_a_link_in_a_notebook_scrolls_the_report(write, tmp_path, serve, visit):
    report = rocreport.build(tmp_path / "specs/spec.yaml")
    write({"shown.html": f"<!doctype html><meta charset=utf-8><h1>Notebook</h1>{report._repr_html_()}"})
    page = visit(f"{serve(tmp_path)}/shown.html")
    frame = page.frame_locator("iframe")
    page.wait_for_function("document.querySelector('iframe').offsetHeight > 900")
    frame.locator("a[href='#threshold']:visible").first.click()
    page.wait_for_function("scrollY > 500")
    assert (page.frames[1].url, len(page.frames)) == ("about:srcdoc", 2)
    assert abs(frame.locator("#threshold").bounding_box()["y"]) < 120
