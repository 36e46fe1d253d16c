"""Exported HTML in any site, by the manual's snippet."""

import re

import pytest
from helpers import ROOT, awaken, command
from playwright.sync_api import expect


@pytest.mark.parametrize("served", [True, False])
def test_the_snippet_sizes_itself_and_follows_the_host(served, write, tmp_path, serve, browser):
    manual = (ROOT / "docs/embedding.md").read_text("utf-8")
    arguments = re.search(r"rocreport (export .*--format js)", manual)[1].replace(
        "spec.yaml", "specs/spec.yaml"
    )
    assert command(*arguments.split(), cwd=tmp_path).returncode == 0
    style = "body { color: oklch(0.93 0.01 20); background: #111 } .day { color: oklch(0.2 0.02 260) }"
    snippet = re.search(r"```html\n(.*?)```", manual, re.DOTALL)[1]
    write({"index.html": f"<!doctype html><style>{style}</style><body>{snippet}"})
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{serve(tmp_path)}/" if served else (tmp_path / "index.html").as_uri())
        root = page.frame_locator("iframe").locator("html")
        expect(root).to_have_attribute("data-theme", "dark")
        assert awaken(root) >= 1
        assert root.evaluate("root => Math.abs(root.offsetHeight - innerHeight)") < 3
        page.evaluate("document.body.className = 'day'")
        expect(root).to_have_attribute("data-theme", "light")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator(".rocreport-paper figure").count() == root.locator("figure").count() > 0
