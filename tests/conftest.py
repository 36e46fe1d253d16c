import functools
import os
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import ROOT, SPECS, python

import rocreport


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """An example's report and the path of its page, built once."""
    folder = tmp_path_factory.mktemp("examples")

    @functools.cache
    def build(name):
        report = rocreport.build(SPECS / f"{name}.yaml")
        return report, report.save(folder / f"{name}.html")

    return build


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("REQUIRE_CHROMIUM") else pytest.skip)("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if it logs an error or asks for anything beyond its own folder."""
    contexts, faults = [], []

    def open_page(target, width=1100, **options):
        url = target if isinstance(target, str) else target.as_uri()
        own = ("data:", "blob:", "/".join(url.split("/")[:3]) if isinstance(target, str) else url)
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()

        def guard(route):
            if route.request.url.startswith(own):
                return route.continue_()
            faults.append(f"request for {route.request.url}")
            return route.abort()

        page.route("**/*", guard)
        page.on("console", lambda line: line.type in ("error", "warning") and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def serve():
    """Serves a folder on loopback, and gives its address."""
    servers = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            if self.path != "/favicon.ico":
                return super().do_GET()
            self.send_response(204)
            return self.end_headers()

    def start(folder):
        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A copy of what makes the package, so that building it leaves the checkout alone."""
    folder = tmp_path_factory.mktemp("project")
    for name in ("rocreport", "specs", "templates"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Installs a package into a folder of its own, and gives the environment that puts it first."""

    def run(source):
        target = tmp_path_factory.mktemp("installed")
        offline = ["--no-deps", "--no-index", "--no-build-isolation"]
        done = python("-m", "pip", "install", *offline, "--target", target, source)
        assert done.returncode == 0, done.stderr
        return {"PYTHONPATH": str(target)}

    return run


@pytest.fixture(scope="session")
def wheel(project, install, tmp_path_factory):
    """The environment of a wheel that was built from the source distribution."""
    folder = tmp_path_factory.mktemp("dist")
    done = python("-m", "build", "--no-isolation", "--outdir", folder, project)
    assert done.returncode == 0, done.stdout + done.stderr
    return install(next(folder.glob("*.whl")))
