"""`course serve`: a preview on this machine only, rebuilt and reloaded after every edit."""

import os
import socket
import sys
import webbrowser
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from html import escape
from importlib import import_module
from pathlib import Path
from typing import Any

import uvicorn
from sphinx_autobuild.middleware import JavascriptInjectorMiddleware
from sphinx_autobuild.server import RebuildServer
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles

from coursekit.contents import Contents
from coursekit.project import LITTER, CourseError, files_under, read_text, write_whole
from coursekit.public import Book
from coursekit.site.build import build

NOT_SOURCES = ("_build", "node_modules", "workbook", "dist")
FAILURE = Path("_build", "failure.txt")
BANNER = """<pre role="alert" style="position:fixed;inset:auto 0 0;z-index:9999;max-height:60vh;
margin:0;padding:1em;overflow:auto;white-space:pre-wrap;background:#7a1c00;color:#fff">\
This page is out of date, because the last build failed.\n\n{}</pre>"""


class Preview(StaticFiles):
    """The site, with the last build's failure, if it failed, over every page."""

    def __init__(self, root: Path) -> None:
        super().__init__(directory=root / "_build" / "html", html=True, check_dir=False)
        self.failure = root / FAILURE

    async def get_response(self, path: str, scope: Any) -> Response:
        if not (self.failure.exists() and (path.endswith(".html") or not Path(path).suffix)):
            response = await super().get_response(path, scope)
        else:
            file = self.lookup_path(path if path.endswith(".html") else f"{path}/index.html")[0]
            page = read_text(Path(file)) if file else '<!doctype html><meta charset="utf-8">'
            response = HTMLResponse(page + BANNER.format(escape(read_text(self.failure))))
        response.headers["Cache-Control"] = "no-store"
        return response


def serve(root: Path, port: int, *, open_browser: bool) -> None:
    Contents(root)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise CourseError(f"Cannot use port {port}: {error}. Choose another with --port.") from None
    address = f"127.0.0.1:{listener.getsockname()[1]}"
    for name in ("myst_nb.sphinx_ext", "sphinx_book_theme"):
        import_module(name)  # Where processes are forked, every rebuild inherits these.
    saved = None
    while saved != (now := _last_saved(root)):  # The first build is long enough to edit during.
        saved = now
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_rebuild, root).result()
    (root / "_build" / "html").mkdir(parents=True, exist_ok=True)
    with suppress(CourseError):  # They inherit the parsed text too.
        book = Book(root)
        for page in book.pages:
            book.files(page)
    watcher = RebuildServer([root], partial(_ignored, root), partial(_rebuild, root))
    app = Starlette(
        routes=[
            WebSocketRoute("/websocket-reload", watcher),
            Mount("/", Preview(root)),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
            Middleware(GZipMiddleware, compresslevel=1),  # The script must go in before this.
            Middleware(JavascriptInjectorMiddleware, ws_url=address),
        ],
        lifespan=watcher.lifespan,
    )
    print(f"The preview is at http://{address}/ (Ctrl-C stops it).", flush=True)
    if open_browser:
        webbrowser.open(f"http://{address}/")
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _last_saved(root: Path) -> list[int]:
    """Return the times of what an author edits, which a chapter's run does not."""
    files = [*root.glob("*.*"), *files_under(root / "book"), *files_under(root / "helpers")]
    return [f.stat().st_mtime_ns for f in files if f.suffix in (".ipynb", ".md", ".py", ".yml")]


def _ignored(root: Path, file: str) -> bool:
    name = Path(os.path.relpath(file, root)).as_posix()
    return name.split("/")[0] in NOT_SOURCES or bool(LITTER.search(name))


def _rebuild(root: Path, **_: Any) -> None:
    """Update the site. Call this in a new process, so that the API page imports `helpers` anew."""
    try:
        build(Book(root), afresh=(root / FAILURE).exists())
        (root / FAILURE).unlink(missing_ok=True)
    except Exception as error:  # Whatever the fault, the preview lives on.
        write_whole(root / FAILURE, str(error).strip().encode())
        print(f"{str(error).strip()}\nThe preview will try again when you save.", file=sys.stderr)
