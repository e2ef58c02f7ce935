"""The student's copy of the whole course, and bringing corrections into it.

A record in the folder says what the student was given. No file of theirs is ever changed: a
corrected chapter is written beside the old one, with their answers in it.
"""

import ast
import json
from html import escape
from itertools import count
from pathlib import Path
from string import punctuation
from typing import Any
from urllib.parse import quote

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_markdown_cell, new_notebook

from coursekit import cells, overviews, python
from coursekit.editions import link, runnable
from coursekit.markdown import anchor, edit, literal, pieces
from coursekit.project import (
    CourseError,
    digest,
    files_under,
    notebook_bytes,
    read_notebook,
    read_text,
    write_whole,
)
from coursekit.public import Book, Target

START, RECORD = "START-HERE.ipynb", ".course.json"
WRITERS = overviews.WRITERS | {"{eval-rst}": overviews.docstrings}
WRITERS |= dict.fromkeys(["{course-map}", "{course-slider}"], lambda *_: "")
WELCOME = """Open a chapter, and choose **Run → Run All Cells**. Code that only sets up or draws \
is folded: click its first line to see it. Do the exercises in the notebook itself, where a \
check tells you what is wrong. The solutions are on the course's site."""


class Workbook:
    def __init__(self, book: Book, folder: Path) -> None:
        self.book, self.folder = book, folder.resolve()
        record = self.folder / RECORD
        self.given: dict[str, Any] = json.loads(read_text(record)) if record.exists() else {}
        self.pages = [p for p in book.pages if p.name != "index.md" and p.suffix != ".rst"]
        self.files = sorted({*book.extra_files, *(f for p in self.pages for f in book.files(p))})
        # Chapters lie as under book/, unless one of them names a file across that border.
        top = book.root / "book"
        crosses = any(
            file.is_relative_to(top) != page.is_relative_to(top)
            for page in book.chapters
            for file in book.files(page)
        )
        self.names = {
            path: path.relative_to(top if path.is_relative_to(top) and not crosses else book.root)
            for path in [*self.pages, *self.files]
        }
        self.written: list[Path] = []
        self.notes: list[str] = []

    def write(self) -> None:
        """Add what is missing or corrected. Chapters come last, to link to the newest pages."""
        for file in self.files:
            self._offer_file(self.names[file], file.read_bytes())
        for page in sorted(self.pages, key=lambda page: page.suffix == ".ipynb"):
            notebook = overviews.expand(self.book, page, self.book.for_students(page), WRITERS)
            if page.suffix == ".ipynb":
                self._offer_chapter(page, notebook)
            else:
                text = "".join(cell.source for cell in self._relinked(page, notebook).cells)
                text = _with_encoded_anchors(text)
                self._offer_file(self.names[page], text.encode())
        self._offer_file(Path(START), notebook_bytes(self._start_page()))
        write_whole(self.folder / RECORD, json.dumps(self.given).encode())

    def left_out(self) -> list[Path]:
        ours = {*self.book.pages, *self.files, self.book.root / "book" / "ruff.toml"}
        return [file for file in files_under(self.book.root / "book") if file not in ours]

    def _latest(self, name: Path) -> Path:
        return self.folder / self.given.get(name.as_posix(), {}).get("file", name)

    def _relinked(self, page: Path, notebook: NotebookNode) -> NotebookNode:
        def address(target: Target) -> str | None:
            section = self._fragment(target)
            if target.path == page and section:
                return section
            if target.path in self.names:
                end = self._latest(self.names[target.path])
            elif target.kind == "page":  # the front page, or a part's
                end, section = self.folder / START, ""
            else:
                return None
            return link(self.folder / self.names[page], end) + section

        return self.book.relinked(page, notebook, address)

    def _fragment(self, target: Target) -> str:
        """JupyterLab does not decode the %C3%B6 of an anchor, so name the heading's cell."""
        is_encoded = target.fragment[1:] != target.section
        if is_encoded and target.path in self.book.chapters:
            for cell in self.book.for_students(target.path).cells:
                if target.section in (anchor(h.text) for h in cells.pieces_of(cell, "heading")):
                    return f"#cell-id={cell.id}"
        return target.fragment

    def _start_page(self) -> NotebookNode:
        book, here = self.book, self.folder / START
        name = str(book.settings.get("title") or book.title(book.pages[0]))
        text = f"# {literal(name)}\n\n{WELCOME}\n"
        for page in book.pages[1:]:
            title = literal(book.numbered_title(page))
            if page in self.names:
                text += f"\n- [{title}]({link(here, self._latest(self.names[page]))})"
            else:
                text += f"\n\n## {title}\n"
        return runnable(new_notebook(cells=[new_markdown_cell(text, id="contents")]))

    def _offer_file(self, name: Path, content: bytes) -> None:
        """Write a page or a data file, over the old one only if that is as we wrote it."""
        path, given = self._latest(name), self.given.get(name.as_posix(), {})
        present = digest(path.read_bytes()) if path.is_file() else None
        if present != digest(content) and not (present and given.get("version") == digest(content)):
            ours = present is not None and present == given.get("version")
            path = self._put(path if ours else self._free(name), content, name)
        self._note(name, path, digest(content))

    def _offer_chapter(self, page: Path, notebook: NotebookNode) -> None:
        name = self.names[page]
        path, given = self._latest(name), self.given.get(name.as_posix(), {})
        version = digest([cell.source for cell in notebook.cells])
        new = runnable(self._relinked(page, notebook))
        for cell in cells.code_cells(new):
            cell.outputs, cell.execution_count = [], None
        originals = {cell.id: digest(cell.source) for cell in new.cells}
        if not (self.folder / name).exists():
            path = self._put(self._free(name), notebook_bytes(new), name)
        elif given.get("version") == version and path.exists():
            return
        else:
            # The student may have gone on working in any version, so take the last that they saved.
            copies = [self.folder / copy for copy in {name.as_posix(), *given.get("copies", {})}]
            theirs = max(filter(Path.exists, copies), key=lambda copy: copy.stat().st_mtime_ns)
            try:
                old = read_notebook(theirs)
            except CourseError as error:
                self.notes.append(f"{error} So it was not compared with the course's {name.name}.")
                return
            was = given.get("copies", {}).get(theirs.relative_to(self.folder).as_posix())
            new = carry_over(old, was, new)
            if [cell.source for cell in new.cells] != [cell.source for cell in old.cells]:
                path = self._put(self._free(name), notebook_bytes(new), name)
                self.notes[-1] += f" Your answers from {theirs.name} are in it."
            else:
                path = theirs
        copies_given = given.get("copies", {}) | {
            path.relative_to(self.folder).as_posix(): originals
        }
        self._note(name, path, version, copies=copies_given)

    def _free(self, name: Path) -> Path:
        endings = (f"-updated-{n}" if n > 1 else "-updated" * n for n in count())
        paths = (self.folder / name.with_stem(name.stem + ending) for ending in endings)
        return next(path for path in paths if not (path.exists() or path.is_symlink()))

    def _put(self, path: Path, content: bytes, name: Path) -> Path:
        if path.name != name.name and not path.exists():
            self.notes.append(
                f"{name.as_posix()} has been corrected. The new version is {path.name}."
            )
        write_whole(path, content)
        self.written.append(path)
        return path

    def _note(self, name: Path, path: Path, version: str, **more: Any) -> None:
        file = path.relative_to(self.folder).as_posix()
        self.given[name.as_posix()] = {"file": file, "version": version, **more}


def _with_encoded_anchors(text: str) -> str:
    """JupyterLab looks in a .md page for a link's anchor with its ö still written as %C3%B6."""
    headings = (piece for piece in pieces(text) if piece.kind == "heading")
    names = {h.start: quote(anchor(h.text), punctuation) for h in headings if not h.text.isascii()}
    return edit(
        text, [(at, at, f'<div id="{escape(name)}"></div>\n\n') for at, name in names.items()]
    )


def carry_over(
    theirs: NotebookNode, given: dict[str, str] | None, new: NotebookNode
) -> NotebookNode:
    """Return the new chapter with the student's answers, and the cells that they added or edited.

    `given` has a fingerprint of each cell as they got it. The first release kept none, and there
    their own cells are known by the long ids that editors give.
    """
    new = from_dict(new)
    starters = {exercise.name: new.cells[exercise.index - 1] for exercise in cells.exercises(new)}
    ids, position = {cell.id: cell for cell in new.cells}, 0
    for cell in map(from_dict, theirs.cells):
        defined = python.names(cell.source)[0] if cell.cell_type == "code" else set()
        answered = [name for name in starters if name in defined]
        twin = starters[answered[0]] if answered else ids.get(cell.id)
        if twin is not None:
            position = next(n for n, other in enumerate(new.cells, 1) if other is twin)
        if given is not None:
            is_theirs = given.get(cell.id) != digest(cell.source)
        else:
            is_theirs = _is_attempt(cell.source) if answered else twin is None and len(cell.id) > 30
        if not (is_theirs and cell.source.strip()) or (twin and twin.source == cell.source):
            continue
        if answered and twin is not None and not _is_attempt(twin.source):
            twin.source = cell.source
        else:  # Beside the course's own cell, which may be the one that was corrected.
            cell.id = cell.id if cell.id not in ids else digest([cell.id, cell.source])
            new.cells.insert(position, cell)
            position += 1
    return new


def _is_attempt(code: str) -> bool:
    """Say whether a starter holds more than docstrings and `raise NotImplementedError`."""
    bodies = [getattr(node, "body", [node]) for node in python.parse(code).body]
    return not bodies or not all(
        isinstance(line, ast.Raise)
        or isinstance(getattr(line, "value", None), ast.Constant)
        and isinstance(line, ast.Expr)
        for body in bodies
        for line in body
    )
