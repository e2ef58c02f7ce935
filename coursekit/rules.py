"""The rules. What is broken always fails; a house rule is only advice for an ordinary notebook."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup
from nbformat import NotebookNode

from coursekit import cells, markdown, python
from coursekit.contents import PAGE_TYPES
from coursekit.outputs import TEXT_TYPES
from coursekit.project import CourseError, name_of, place
from coursekit.public import Book
from coursekit.solutions import ANSWER, folds, labels, solutions

Findings = Iterator[tuple[int, str]]  # the cell, and what is wrong with it
FIGURE = re.compile(r"\bFigure\s(\d+)")
EQUATION = re.compile(r"\b[Ee]quation\s\((\d+)\)")


def report(page: Path, findings: Iterable[tuple[int, str]]) -> list[str]:
    return [f"{place(page, index)}: {text}" for index, text in sorted(set(findings))]


def advice(page: Path, findings: Iterable[tuple[int, str]]) -> list[str]:
    """Word the findings as advice, each once, however many cells it is for."""
    places = defaultdict(list)
    for index, text in sorted(set(findings)):
        places[text].append(index)
    return [
        f"advice: {place(page, first)}{''.join(f', {index + 1}' for index in more)}: {text}"
        for text, (first, *more) in places.items()
    ]


def dead_links(book: Book, page: Path) -> Findings:
    notebook = book.shown(page)
    labels = {
        name for cell in notebook.cells for name in re.findall(r"\\label\{(.*?)\}", cell.source)
    }
    for index, cell in enumerate(notebook.cells):
        for link in cells.pieces_of(cell, "link", "image"):
            target, fault = book.target(page, link.address), ""
            kind, _, pasted = unquote(link.address).partition(":")
            if kind == "attachment" and pasted not in cell.get("attachments", {}):
                fault = "a pasted picture that the cell has lost. Paste it again"
            elif target.kind == "nothing" and target.path.suffix in PAGE_TYPES:
                line = f"# - file: {book.name(target.path.with_suffix(''))}"
                fault = f"no page. Mend it or, to make it plain text, add `{line}` to _toc.yml"
            elif target.kind == "nothing":
                fault = "no file that students can be given. Put one there, or mend it"
            elif target.kind == "page" and not _has_anchor(book, target.path, target.section):
                fault = "a heading that is not there. Write its title with hyphens for spaces"
            if fault:
                yield (
                    index,
                    f"the {link.kind} {cell.source[link.start : link.end]} leads to {fault}.",
                )
        if cell.cell_type == "markdown" and "ref{" in cell.source:
            for formula in markdown.to_html(cell.source).select(".math"):
                for name in set(re.findall(r"\\(?:eq)?ref\{(.*?)\}", formula.text)) - labels:
                    yield index, rf"no equation is labelled {name}. Put \label{{{name}}} in it."


def _has_anchor(book: Book, page: Path, section: str) -> bool:
    try:
        notebook = book.shown(page)
    except CourseError:  # The page itself is blamed for this.
        return True
    pieces = [p for cell in notebook.cells for p in cells.pieces_of(cell)]
    names = {markdown.anchor(piece.text) for piece in pieces if piece.kind == "heading"}
    names |= {piece.attributes.get(key, "") for piece in pieces for key in ("id", "name")}
    return not section or section in names


def house_text(book: Book, page: Path) -> Findings:
    """The house rules for a page's text, apart from its figures, which are in `prose`."""
    notebook, level = book.source(page), 0
    if not any(cells.pieces_of(cell, "heading") for cell in notebook.cells[:1]):
        yield 0, "it has no title. Begin it with a line such as `# Margins`."
    for index, cell in enumerate(book.shown(page).cells):
        for heading in cells.pieces_of(cell, "heading"):
            if heading.level > level + 1 or (level and heading.level == 1):
                marks = "#" * (2 if heading.level == 1 else level + 1)
                yield index, f"“{heading.text}” has the wrong heading level. Begin it with {marks}."
            level = heading.level
        for image in cells.pieces_of(cell, "image"):
            if not image.text.strip():
                yield index, "an image has no alt text. Write ![What it shows](its address)."
            if image.address.startswith(("attachment:", "data:")):
                yield index, "an image is stored in the text. Draw it in code, or link to a file."
    for exercise in cells.exercises(notebook):
        if exercise.solution is None:
            yield exercise.index, "the next cell needs a folded Solution with a Python block."


def house_stored(notebook: NotebookNode) -> Findings:
    """The house rules for the outputs that the file holds."""
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "code" and cell.source.strip():
            if cell.execution_count is None and cells.SKIP not in cells.tags(cell):
                yield index, "it was never run, so nothing is compared. Run `course refresh`."
            rich = any(set(output.get("data", {})) - set(TEXT_TYPES) for output in cell.outputs)
            if rich and cells.keeps_house_rules(notebook):
                yield index, "it stores an image or HTML. Run `course refresh`."


def house_run(notebook: NotebookNode) -> Findings:
    """The house rules for what a run shows."""
    for index, cell in enumerate(notebook.cells):
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr" and cells.VARIES not in cells.tags(cell):
                warning = output.text.strip().partition("\n")[0]
                yield index, f"it prints a warning: {warning}\nMend it, or tag it {cells.VARIES}."
            data = output.get("data", {})
            images = BeautifulSoup(data.get("text/html", ""), "html.parser")("img")
            if any(kind.startswith("image/") for kind in data) or not all(
                i.get("alt") for i in images
            ):
                yield (
                    index,
                    'a figure has no alt text. End the drawing with helpers.figures.show("…").',
                )
    yield from _numbering(notebook)


def captions(cell: NotebookNode) -> list[str]:
    """Return the captions of a cell's figures, as `show` puts them in its text output."""
    texts = (output.get("data", {}).get("text/plain", "") for output in cell.get("outputs", []))
    return [t.partition("\n")[2] for t in texts if t.startswith("[Figure") and "\n" in t]


def _numbering(notebook: NotebookNode) -> Findings:
    """Figures and equations count from 1, and the text refers only to those that exist."""
    texts = {
        index: markdown.text_of(markdown.to_html(cell.source))
        for index, cell in enumerate(notebook.cells)
        if cell.cell_type == "markdown" and re.search(r"\\tag|Figure|quation", cell.source)
    }
    figures = [
        (index, number[1])
        for index, cell in enumerate(notebook.cells)
        for number in filter(None, map(FIGURE.match, captions(cell)))
    ]
    equations = [(i, n) for i, text in texts.items() for n in re.findall(r"\\tag\{(\d+)\}", text)]
    for kind, pattern, numbered in [("figure", FIGURE, figures), ("equation", EQUATION, equations)]:
        for count, (index, number) in enumerate(numbered, 1):
            if int(number) != count:
                yield index, f"{kind} {number} should be {count}. Renumber it and its mentions."
        for index, text in texts.items() if numbered else []:
            for number in set(pattern.findall(text)) - {number for _, number in numbered}:
                yield index, f"there is no {kind} {number}. Mend the number."


def withheld(book: Book, page: Path) -> Findings:
    """What students will not get, where the author may not expect it. This is only advice."""
    notebook = book.source(page)
    for index, start, _ in solutions(notebook):
        for label in labels(notebook.cells[index]):
            if label.start() == start:
                yield index, f"students lack what follows “{label[1]}”. A fold would mark its end."
        for fold in folds(notebook.cells[index]):
            if fold.start == start and not ANSWER.search(fold.text):
                yield (
                    index,
                    (
                        f"the fold “{fold.text}” may be a solution, so students lack it. "
                        'To hand it out, begin it with <details class="public">.'
                    ),
                )
    given = {cell.id for cell in book.for_students(page).cells}
    hidden: set[str] = set()
    for index, cell in enumerate(notebook.cells):
        defined, needed = python.names(cell.source if cell.cell_type == "code" else "")
        if cell.id in given and (lost := needed & hidden):
            yield (
                index,
                (
                    f"it needs {', '.join(sorted(lost))} from a cell that students do not get. "
                    "To hand that cell out folded, give it the tag hide-input instead."
                ),
            )
        hidden = hidden - defined if cell.id in given else hidden | defined


def unnamed_files(book: Book, page: Path, opened: list[str]) -> list[str]:
    given = {*book.files(page), *book.extra_files, *book.pages}
    lost = [n for n in opened if (book.root / n).is_file() and book.root / n not in given]
    return [
        f"advice: {name_of(page)} reads {', '.join(lost[:5])}, which students do not get. "
        "To hand a file out, list it under `student_files:` in _config.yml."
    ] * bool(lost)
