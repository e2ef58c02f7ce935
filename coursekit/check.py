"""`course check`: nbval, and the rules that keep a chapter's text and figures honest."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from coursekit import cells, rules
from coursekit.executed import Runs
from coursekit.project import CourseError, files_under, name_of, read_text
from coursekit.prose import unsupported_numbers
from coursekit.public import Book
from coursekit.run import CELL_SECONDS, Environment, side_by_side


def check(book: Book, named: list[Path]) -> bool:
    """Check the named pages, or all. Print the faults and advice, and say whether all passed."""
    pages, failed = named or book.pages, 0
    for page, found in zip(pages, side_by_side(partial(_check, Runs(book)), pages, book.root)):
        faults, advice = ([str(found)], []) if isinstance(found, CourseError) else found
        fine = [f"{name_of(page)}: ok"] * (page.suffix == ".ipynb")
        print(*(f"{line}\n" for line in [*(faults or fine), *advice]), sep="", end="", flush=True)
        failed += bool(faults)
    for path in named or files_under(book.root / "book"):
        if path.suffix == ".ipynb" and path not in {*book.pages, *book.contents.dropped}:
            print(f"advice: {name_of(path)} is not in _toc.yml. List it there to publish it.")
    if failed and (drift := list(version_drift(book.root))):
        print(
            "The stored outputs come from other library versions than yours, which may be the "
            f"cause: {', '.join(drift)}. To match them: pip install -r requirements.txt"
        )
    print(f"check: {len(pages) - failed} passed, {failed} failed")
    return not failed


def _check(runs: Runs, page: Path, environment: Environment) -> tuple[list[str], list[str]]:
    book, notebook = runs.book, runs.book.source(page)
    broken = [*rules.dead_links(book, page)]
    house = [*rules.house_text(book, page), *rules.house_stored(notebook)]
    house += unsupported_numbers(book, page)
    advice = []
    if any(
        c.source.strip() and cells.SKIP not in cells.tags(c) for c in cells.code_cells(notebook)
    ):
        broken += _nbval(runs, page, environment)
    if page in runs.entries:
        house += rules.house_run(runs.read(page))
        advice = rules.unnamed_files(book, page, runs.entries[page]["opened"])
    advice += rules.advice(page, rules.withheld(book, page))
    if cells.keeps_house_rules(notebook):
        return rules.report(page, broken + house), advice
    return rules.report(page, broken), rules.advice(page, house) + advice


def _nbval(runs: Runs, path: Path, environment: Environment) -> rules.Findings:
    with TemporaryDirectory() as folder, runs.recording(path, environment) as (environment, keep):
        report, settings = Path(folder, "report.json"), Path(folder, "pytest.ini")
        settings.touch()
        command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env"]
        command += ["-p", "coursekit.nbval_plugin", "-p", "nbval.plugin", "-p", "no:cacheprovider"]
        command += ["-c", str(settings), "--rootdir=.", "--confcutdir=.", "--noconftest"]
        command += [f"--nbval-cell-timeout={CELL_SECONDS}", "--", path.name]
        environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
        environment["COURSE_REPORT"] = str(report)
        run = subprocess.run(
            command, cwd=path.parent, env=environment, capture_output=True, encoding="utf-8"
        )
        if not report.exists():
            raise CourseError(f"{name_of(path)}: nbval could not run.\n{run.stdout}{run.stderr}")
        faults, ran, outputs = json.loads(read_text(report))
        if ran:
            keep(outputs)
    return ((index, text) for index, text in faults)


def version_drift(root: Path) -> Iterator[str]:
    """Yield each library that the notebooks use whose version is not the pinned one."""
    pins = root / "requirements.txt"
    needs = [need for need in metadata.requires("kernel-course") or [] if "extra ==" not in need]
    used = {re.split(r"[^\w-]", need)[0] for need in needs}
    for name, pinned in re.findall(
        r"^([\w-]+)==([^\s;]+)", read_text(pins) if pins.exists() else "", re.M
    ):
        if name in used and (installed := metadata.version(name)) != pinned:
            yield f"{name} {installed} (pinned: {pinned})"
