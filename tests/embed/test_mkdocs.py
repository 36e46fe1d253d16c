import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import pytest
from helpers import awaken, python
from playwright.sync_api import expect

CONFIG = """\
site_name: Lessons
site_url: {url}/sub/
site_dir: public/sub
theme:
  name: material
  font: false
  features: [navigation.instant]
  palette:
    - {{scheme: default, toggle: {{icon: material/brightness-7, name: Dark}}}}
    - {{scheme: slate, toggle: {{icon: material/brightness-4, name: Light}}}}
plugins: [rocreport]
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.tabbed: {{alternate_style: true}}
"""
LESSON = """\
# Lesson

=== "First"

    ```rocreport
    spec: ../../specs/spec.yaml
    job: roc
    ```

=== "Second"

    ```rocreport
    spec: ../../specs/spec.yaml
    job: threshold
    ```

```rocreport
sources:
  model:
    classes: {a: {mean: 0, sd: 1}, b: {mean: 2, sd: 1}}
jobs:
  - kind: bayes
```

````
```rocreport
spec: only-shown.yaml
```
````
"""


@pytest.fixture
def site(write, tmp_path):
    write(
        {
            "mkdocs.yml": CONFIG.format(url="http://127.0.0.1"),
            "docs/index.md": "# Home\n\n[Go](deep/lesson.md)",
        }
    )
    write({"docs/deep/lesson.md": LESSON})
    return tmp_path


def test_a_material_site(site, write, wheel, serve, visit):
    url = serve(site / "public")
    write({"mkdocs.yml": CONFIG.format(url=url)})
    done = python("-m", "mkdocs", "build", "--strict", cwd=site, env=wheel)
    assert done.returncode == 0, done.stderr
    assert (
        sum(path.stat().st_size > 700_000 for path in (site / "public/sub/assets/rocreport").iterdir()) == 1
    )
    page = visit(f"{url}/sub/", 1400)
    page.evaluate("window.sameDocument = true")
    page.wait_for_load_state("networkidle")
    page.get_by_role("link", name="Go", exact=True).click()
    frames = [page.frame_locator("iframe.rocreport").nth(at) for at in range(3)]
    for tab, frame, charts in (("First", frames[0], 1), ("Second", frames[1], 4), ("Second", frames[2], 2)):
        page.get_by_text(tab, exact=True).click()
        frame.locator("figure").wait_for()
        assert awaken(frame) == charts
        assert frame.locator("html").evaluate("root => Math.abs(root.offsetHeight - innerHeight)") < 3
    assert page.evaluate("window.sameDocument")
    page.locator("label[title=Dark]").dispatch_event("click")
    expect(frames[2].locator("html")).to_have_attribute("data-theme", "dark")


def test_a_bad_spec_names_the_page_and_line(site, write):
    write({"docs/deep/lesson.md": "---\ntitle: T\n---\n" + LESSON.replace("kind: bayes", "kind: bays")})
    done = python("-m", "mkdocs", "build", cwd=site)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert 'deep/lesson.md:25:11: There is no kind "bays"' in done.stderr


def test_serve_rebuilds_when_the_data_changes(site, write):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def wait_for_page(unlike):
        for _ in range(600):
            time.sleep(0.1)
            with (
                suppress(OSError),
                build_opener(ProxyHandler({})).open(f"http://{address}/sub/deep/lesson/") as reply,
            ):
                if (page := reply.read().partition(b"livereload")[0]) != unlike:
                    return page
        return unlike

    arguments = [sys.executable, "-m", "mkdocs", "serve", "--livereload", "-q", "-a", address]
    with subprocess.Popen(arguments, cwd=site, env=os.environ | {"TMPDIR": str(site)}) as server:
        try:
            before = wait_for_page(None)
            write({"specs/data.csv": "y,x\n0,1\n1,2\n"})
            assert wait_for_page(before) != before
        finally:
            server.terminate()
