"""The workbook in plain JupyterLab, as a student meets it."""

import os
import re
import secrets
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

from coursekit.cells import headings
from coursekit.editions import runnable
from coursekit.markdown import anchor
from coursekit.workbook import START, Workbook
from tests import ROOT, notebook, wait_until
from tests.book import BOOK

TARGETS = {"ASCII": "Support vector", "beyond ASCII": "Schölkopf"}
LINKS = (
    "md:[ASCII](reference/glossary.md#Support-vector), [beyond ASCII](reference/bibliography.md#{})"
)
# It returns nothing, since Playwright would copy a widget and all that the widget can reach.
COMMAND = "async command => { await jupyterapp.commands.execute(...command) }"


@pytest.fixture
def lab(tmp_path):
    Workbook(BOOK, tmp_path / "book").write()
    titles = [h.text for h in headings(BOOK.source(ROOT / "book/reference/bibliography.md"))]
    TARGETS["beyond ASCII"] = next(title for title in titles if title.startswith("Schölkopf"))
    nbformat.write(
        runnable(notebook(LINKS.format(anchor(TARGETS["beyond ASCII"])))),
        tmp_path / "book/links.ipynb",
    )
    settings = tmp_path / "JUPYTERLAB_SETTINGS_DIR" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    folders = [
        "JUPYTERLAB_SETTINGS_DIR",
        "JUPYTERLAB_WORKSPACES_DIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_CONFIG_DIR",
    ]
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    token = secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += [
        f"--IdentityProvider.token={token}",
        "--expose-app-in-browser",
        "--LabApp.news_url=",
    ]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--LabApp.extension_manager=readonly"]
    with (tmp_path / "log").open("w+") as log:
        server = subprocess.Popen(command, cwd=tmp_path / "book", env=environment, stderr=log)
        found = wait_until(
            lambda: re.search(r"http://127.0.0.1:\d+/lab", (tmp_path / "log").read_text())
        )
        yield f"{found[0]}/tree/{START}?token={token}"
        server.terminate()
        server.wait(60)


def test_from_the_start_page_run_all_slide_and_follow_links(page, lab):
    page.set_default_timeout(120_000)
    page.goto(lab)
    page.get_by_role("link", name=BOOK.numbered_title(BOOK.chapters[0])).click()
    page.wait_for_function(
        "(w => w?.title.label == 'margins.ipynb' && "
        "w.sessionContext.session?.kernel?.status == 'idle')"
        "(window.jupyterapp?.shell.currentWidget)"
    )
    expect(page.locator(".jp-InputPlaceholder").first).to_contain_text("import")
    page.evaluate(COMMAND, ["notebook:run-all-cells"])

    slider, image = (
        page.locator("course-slider input").first,
        page.locator("course-slider img").first,
    )
    before = image.get_attribute("alt")
    slider.press("ArrowUp")
    expect(slider).to_be_focused()
    expect(image).not_to_have_attribute("alt", before)
    expect(page.locator("figcaption").first).to_contain_text("Figure 1.")
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0

    for name in ("ASCII", "beyond ASCII"):
        page.evaluate(COMMAND, ["docmanager:open", {"path": "links.ipynb"}])
        page.get_by_role("link", name=name, exact=True).click()
        heading = page.get_by_role("heading", name=TARGETS[name], exact=True)
        expect(heading).to_be_in_viewport()
