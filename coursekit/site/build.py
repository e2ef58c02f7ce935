"""`course build`: the site, strictly."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from sphinx_external_toc.parsing import MalformedError, parse_toc_data

from coursekit.executed import Runs
from coursekit.links import broken_links
from coursekit.project import CourseError, chapters, read_yaml
from coursekit.run import plain

STRICTLY = ["-W", "-n", "--keep-going", "-q"]
DONE = "The site is in _build/html; open index.html."


def prepare(root: Path) -> None:
    """Report the faults that Sphinx would explain badly, and run the chapters that need it."""
    read_yaml(root / "_config.yml")
    if faults := list(broken_links(root)):
        raise CourseError("\n".join(faults))
    try:
        parse_toc_data(read_yaml(root / "_toc.yml"))
    except MalformedError as error:
        raise CourseError(f"_toc.yml: {error}") from None
    Runs(root).update(chapters(root))


def build(root: Path, *, with_pdf: bool = False) -> Path:
    """Build the site and return its folder. Any warning raises `CourseError`."""
    prepare(root)
    site = root / "_build" / "html"
    for folder in (site, root / "_build" / ".doctrees"):
        if folder.exists():  # Sphinx warns only about the pages that it has to read again.
            shutil.rmtree(folder)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    command += ["build", str(root), *STRICTLY]
    environment = os.environ | {"PYTHONUTF8": "1", "COURSE_HAS_PDF": "1" * with_pdf}
    run = subprocess.run(command, cwd=root, env=environment, capture_output=True, encoding="utf-8")
    if run.returncode:
        # Jupyter Book wraps each failure in a traceback of its own, which says nothing more.
        report = plain(run.stderr).partition("Traceback (most recent call last)")[0].strip()
        raise CourseError(f"The build failed.\n{report or run.stderr[-2000:]}")
    print(DONE, flush=True)
    return site
