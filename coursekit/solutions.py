"""Recognising a solution, however its author has marked it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from nbformat import NotebookNode

from coursekit import cells, markdown
from coursekit.markdown import Piece

ANSWER = re.compile(r"\b(solution|answer)s?\b", re.IGNORECASE)
ASIDE = re.compile(
    r"\b(proof|derivation|details?|notes?|aside|remarks?|background|optional|more|why|examples?)\b",
    re.IGNORECASE,
)
ANSWER_HEADING = re.compile(r"[\W\d]*(model |sample |worked )?(solution|answer)s?\b", re.IGNORECASE)
_MARKS = r"(?:[*_]|</?\w+>)*"  # of emphasis, in Markdown or HTML
LABEL = re.compile(
    rf"(?m)^[> ]*{_MARKS}(?=[AS])((?i:solution|answer))[ \d]*{_MARKS}([.:]{_MARKS}|$)"
)

Span = tuple[int, int, int]  # a cell, and a start and an end in its source


def solutions(notebook: NotebookNode) -> Iterator[Span]:
    """Yield where each solution stands. A fold is one unless it clearly is not."""
    after_exercise = False
    for index, start, end, titles in cells.outline(notebook):
        cell = notebook.cells[index]
        in_exercise = any(map(cells.EXERCISE.match, titles))
        in_exercise |= bool(index and cells.checked_name(notebook.cells[index - 1]))
        after_exercise |= in_exercise
        under_answer = after_exercise and any(map(ANSWER_HEADING.match, titles[1:] or titles))
        if under_answer or "solution" in cells.tags(cell) or _says_solution(cell):
            yield index, start, end
        elif after_exercise:
            yield from _labelled(notebook, index, start, end)
        for fold in (fold for fold in folds(cell) if start <= fold.start < end):
            is_aside = not in_exercise and ASIDE.search(fold.text) and not ANSWER.search(fold.text)
            is_self_check = titles[-1:] == ["Check yourself"] and fold.text == "Answer"
            is_marked = "public" in (fold.attributes.get("class") or "").split()
            if not (cells.is_hint(fold) or is_aside or is_self_check or is_marked):
                yield index, fold.start, fold.end
                if fold.inner[1] == len(cell.source):  # It is not closed in this cell.
                    yield from _rest_of_fold(notebook, index)


def folds(cell: NotebookNode) -> Iterator[Piece]:
    """Yield a cell's <details>, and the MyST directives that fold or are called a solution."""
    yield from cells.pieces_of(cell, "fold")
    if cell.cell_type != "markdown" or not re.search(r"[`~:]{3} *\{", cell.source):
        return
    for fence in markdown.pieces(cell.source, myst=True):
        if fence.kind == "fence" and (head := re.match(r"\{(\S+)\}(.*)", fence.address)):
            name, classes = head[1], " ".join(re.findall(r"(?m)^:class:(.*)", fence.text))
            title = (re.sub("^(admonition|dropdown|toggle)$", "", name) + head[2]).strip()
            if {name, *classes.split()} & {"dropdown", "toggle"} or ANSWER_HEADING.match(title):
                yield replace(fence, text=title, attributes={"class": classes})


def _rest_of_fold(notebook: NotebookNode, first: int) -> list[Span]:
    """Return the cells after `first` up to a spare </details>, or none if there is no such tag."""
    rest: list[Span] = []
    for index, cell in enumerate(notebook.cells[first + 1 :], first + 1):
        for tag in cells.pieces_of(cell, "fold's end"):
            return [*rest, (index, 0, tag.end)]
        rest.append((index, 0, len(cell.source)))
    return []


def labels(cell: NotebookNode) -> list[re.Match[str]]:
    """Return each "Solution:" or "Answer:" that begins a line of text, outside folds and code."""
    found = LABEL.finditer(cell.source) if cell.cell_type == "markdown" else []
    others = cells.pieces_of(cell, "fold", "fence", "comment")
    return [m for m in found if not any(piece.start <= m.start(1) < piece.end for piece in others)]


def _labelled(notebook: NotebookNode, index: int, start: int, end: int) -> Iterator[Span]:
    """Yield the text after a label, and the code cells that follow the label "Solution"."""
    source = notebook.cells[index].source
    for label in (label for label in labels(notebook.cells[index]) if start <= label.start() < end):
        is_solution = label[1].lower() == "solution"
        if is_solution or source[label.end() : end].strip():  # A bare "Answer:" is for students.
            yield index, label.start(), end
        below = enumerate(notebook.cells[index + 1 :], index + 1) if end == len(source) else []
        for number, cell in takewhile(lambda pair: pair[1].cell_type == "code", below):
            if is_solution and not cells.checked_name(cell):
                yield number, 0, len(cell.source)


def _says_solution(cell: NotebookNode) -> bool:
    """Say whether a code cell opens with a comment such as "# Solution 2"."""
    title = r"\s*#+ *(@title +)?(solution|answer)[ \d.:]*\n\s*\S"
    return cell.cell_type == "code" and bool(re.match(title, cell.source, re.IGNORECASE))
