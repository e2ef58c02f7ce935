"""The `course` command. Each job is imported when asked for, so that the others cost nothing."""

import argparse
import gc
import io
import os
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from coursekit.project import CourseError, find_root
from coursekit.watch import RARELY

SITE_EXTRA = ["jupyter_book", "nbval"]


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="course", description="Work on the course in this folder.")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    start = command("start", "write the student edition; no work is ever overwritten")
    start.add_argument("folder", type=Path, metavar="DIR")
    start.add_argument("--instructor", action="store_true", help="write the full source instead")
    command("new", "add a chapter from the template").add_argument("name", metavar="PART/NAME")
    for sub in (
        command("refresh", "rerun chapters, store their outputs and show what changed"),
        command("check", "run chapters under nbval, and check their prose and figures"),
        command("slides", "make lecture decks in _build/slides"),
    ):
        sub.add_argument("notebooks", nargs="*", type=Path, metavar="NOTEBOOK", help="default: all")
    command("edit", "open book/ in JupyterLab")
    assignment = command("assignment", "turn a notebook of exercises into an nbgrader course")
    assignment.add_argument("notebook", type=Path, metavar="NOTEBOOK")
    assignment.add_argument("folder", type=Path, metavar="DIR")
    command("live", "fetch what runs the exercises in the page; it needs npm and a network")
    command("build", "build the site in _build/html; any fault fails it")
    command("pdf", "build the site, with the whole book as _build/html/book.pdf")
    serve = command("serve", "preview the site, rebuilding it after every edit")
    serve.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes a free one")
    serve.add_argument("--no-browser", action="store_true", help="do not open a browser")
    return top


def run(options: argparse.Namespace) -> bool:
    """Do what the options ask, and say whether it succeeded."""
    root = find_root(Path.cwd().resolve())
    if options.command == "start":
        _job("start.start")(root, options.folder, instructor=options.instructor)
        return True
    if options.command == "assignment":
        _job("assignment.assignment")(root, options.notebook.resolve(), options.folder.resolve())
        return True
    if root is None:
        raise CourseError(
            f"There is no _toc.yml in or above {Path.cwd()}. Go to a course's folder."
        )
    needs = {"new": [], "live": [], "edit": ["jupyterlab"]}.get(options.command, SITE_EXTRA)
    if not all(map(find_spec, needs)):
        raise CourseError(
            f"`course {options.command}` needs more libraries. In the course's source, run: "
            "pip install -r requirements.txt"
        )
    if options.command == "new":
        _job("new.new")(root, options.name)
        return True
    book = _job("public.Book")(root)
    listed = {page.resolve(): page for page in book.pages}  # as listed, even if behind a link
    paths = (path.resolve() for path in getattr(options, "notebooks", []))
    named = list(dict.fromkeys(listed.get(path, path) for path in paths))
    match options.command:
        case "refresh":
            return _job("refresh.refresh")(book, named or book.chapters)
        case "check":
            return _job("check.check")(book, named)
        case "edit":
            path = os.pathsep.join(filter(None, [str(root), os.getenv("PYTHONPATH")]))
            command = [sys.executable, "-m", "jupyterlab", str(root / "book")]
            return not subprocess.call(command, env=os.environ | {"PYTHONPATH": path})
        case "live":
            _job("site.live.fetch")(root)
        case "slides":
            _job("site.slides.slides")(book, named or book.chapters)
        case "build":
            _job("site.build.build")(book)
        case "pdf":
            _job("site.pdf.pdf")(book)
        case "serve":
            _job("site.serve.serve")(root, options.port, open_browser=not options.no_browser)
    return True


def _job(name: str) -> Any:
    module, _, function = name.rpartition(".")
    return getattr(import_module(f"coursekit.{module}"), function)


def main(arguments: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A chapter's γ must not crash an ASCII console.
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(RARELY)
    try:
        return 0 if run(parser().parse_args(arguments)) else 1
    except (CourseError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
