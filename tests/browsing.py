"""A real Chromium, and a built site served under a sub-path, as GitHub Pages serves it."""

import os
import threading
from contextlib import ExitStack, contextmanager, suppress
from functools import partial, partialmethod
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

import pytest
from playwright.sync_api import BrowserType, expect

from coursekit.project import CourseError
from coursekit.site import live
from coursekit.site.browser import chromium
from tests import ROOT

# Chromium would load its address bar's pop-ups for every test, at half a second each time.
SWITCHED_OFF = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    # This list replaces Playwright's, which keeps the browser predictable and off the network.
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "SuppressFullscreenFromUnfocusedView,TcpPortRandomizationWin,ThirdPartyStoragePartitioning,"
    "msEdgeUpdateLaunchServicesPreferredVersion,msForceBrowserSignIn"
)


def unavailable(reason):
    (pytest.fail if os.getenv("CI") else pytest.skip)(f"Test not run. {reason}")


@pytest.fixture(scope="module")
def browser():
    launch = partialmethod(BrowserType.launch, args=[f"--disable-features={SWITCHED_OFF}"])
    with ExitStack() as stack:
        try:
            with patch.object(BrowserType, "launch", launch):
                found = stack.enter_context(chromium())
        except CourseError as error:
            unavailable(error)
        yield found


@pytest.fixture
def page(browser):
    """A page whose `faults` list its script errors, failed requests and requests to others."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, has_touch=True)
    page = context.new_page()
    page.faults = []
    expect.set_options(timeout=30_000)

    def note(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")):
            page.faults.append(f"third party: {request.url}")

    page.on("request", note)
    page.on("pageerror", lambda error: page.faults.append(f"script: {error}"))
    page.on("response", lambda r: r.status >= 400 and page.faults.append(f"{r.status}: {r.url}"))
    yield page
    context.close()


@pytest.fixture(scope="session")
def axe():
    script = ROOT / "node_modules" / "axe-core" / "axe.min.js"
    if not script.exists():
        unavailable("axe-core is missing: run `npm install`.")
    return script.read_text(encoding="utf-8")


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # A page asks for more files at once than the default five.


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # The page has dropped a request.
            super().handle()


@contextmanager
def serving(root):
    """Serve a course's _build folder, and give the address of its site."""
    server = Server(("127.0.0.1", 0), partial(Quiet, directory=root / "_build"))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/html/"
    finally:
        server.shutdown()


def visit(page, address):
    page.goto(address)
    page.evaluate("async () => { await typeset }")


def open_deck(page, address):
    page.goto(address)
    page.wait_for_selector(".reveal.ready")


def throttle(page, kilobits):
    session = page.context.new_cdp_session(page)
    speed = {"downloadThroughput": kilobits * 125, "uploadThroughput": kilobits * 125}
    session.send("Network.enable")
    session.send("Network.emulateNetworkConditions", {"offline": False, "latency": 100, **speed})
    return session


def needs_live_exercises():
    if not live.folder(ROOT).is_dir():
        unavailable("Pyodide is missing: run `course live`.")
