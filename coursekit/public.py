"""What students get. The site, decks, PDF, downloads and workbook take all their content from here.

They get the pages that _toc.yml lists, without comments and removed cells, and the files and
folders which those name. A notebook that they can run also lacks its solutions.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from glob import glob
from pathlib import Path
from urllib.parse import quote, unquote

from nbformat import NotebookNode, from_dict

from coursekit import cells, markdown, python
from coursekit.contents import PAGE_TYPES, Contents
from coursekit.markdown import Change, Piece
from coursekit.project import LITTER, CourseError, files_under, read_page, read_text, read_yaml
from coursekit.solutions import solutions

REGION = r"(?ims)^([ \t]*)#+ *BEGIN {0}\b.*?(^[ \t]*#+ *END {0}\b[^\n]*|\Z)"  # nbgrader's marks
CELL_METADATA = ("tags", "slideshow", "jupyter")


@dataclass
class Target:
    """Where a link leads: to a "page", a "file", a "dropped" page, "nothing" or "outside"."""

    kind: str
    path: Path
    section: str = ""

    @property
    def fragment(self) -> str:
        """The end of an address that leads to the section."""
        return "#" * bool(self.section) + quote(self.section, safe=":,'?!=&/")


class Book:
    """A course as its files stand now. Each page is read once, when it is first asked for."""

    def __init__(self, root: Path, toc: dict | None = None) -> None:
        self.root, self.contents = root, Contents(root, toc)
        self.pages = self.contents.pages
        self.chapters = [page for page in self.pages if page.suffix == ".ipynb"]
        self.source: Callable[[Path], NotebookNode] = cache(read_page)
        self.shown = cache(lambda page: shown(self.source(page)))
        self.for_students = cache(lambda page: for_students(self.source(page)))
        self.files = cache(self._files)

    @cached_property
    def settings(self) -> dict:
        return read_yaml(self.root / "_config.yml")

    def name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def title(self, page: Path) -> str:
        """Return a page's first heading if that outranks the others, or else its file's name."""
        headings = cells.headings(self.shown(page))
        for first in headings[:1]:
            opens = first in cells.pieces_of(self.shown(page).cells[0], "heading")
            if (opens and first.level == 1) or all(first.level < h.level for h in headings[1:]):
                return first.text
        return title_from(page.stem)

    def numbered_title(self, page: Path) -> str:
        number = f"{self.chapters.index(page) + 1}. " if page in self.chapters else ""
        return number + self.title(page)

    def target(self, page: Path, address: str) -> Target:
        if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+:|//", address):
            return Target("outside", page)
        file, _, section = address.partition("#")
        file = unquote(file.partition("?")[0])
        folder = self.root if file.startswith("/") else page.parent
        path = Path(os.path.normpath(folder / file.lstrip("/"))) if file else page
        for listed in (path, *(Path(f"{path}{suffix}") for suffix in PAGE_TYPES)):
            if listed in self.pages:
                return Target("page", listed, unquote(section))
        if path in self.contents.dropped or (path.suffix in PAGE_TYPES and os.path.isfile(path)):
            return Target("dropped", path)
        return Target("file" if self._may_go_out(path, page) else "nothing", path, unquote(section))

    def _files(self, page: Path, *, solutions: bool = False) -> list[Path]:
        """Return the files that a page names: by a link, an image, a path in code, or an import."""
        named: list[Path] = []
        for cell in (self.shown if solutions else self.for_students)(page).cells:
            targets = (self.target(page, p.address) for p in cells.pieces_of(cell, "link", "image"))
            named += [target.path for target in targets if target.kind == "file"]
            named += paths_in(cell.source, page.parent) if cell.cell_type == "code" else []
        return self._within([path for path in named if self._may_go_out(path, page)])

    @cached_property
    def extra_files(self) -> list[Path]:
        """The files that _config.yml adds under `student_files`."""
        patterns, named = self.settings.get("student_files") or [], []
        for pattern in map(str, patterns if isinstance(patterns, list) else [patterns]):
            found = [path for path in matches(pattern, self.root) if path.is_relative_to(self.root)]
            if not found:
                raise CourseError(
                    f"_config.yml: student_files has {pattern}, which is not in the course. "
                    "Give its path from the course's top folder."
                )
            named += found
        return sorted({*self._within(named), *(p for p in named if p.is_file())} - {*self.pages})

    def _may_go_out(self, path: Path, page: Path) -> bool:
        """A page cannot give away a hidden file, or a folder of pages such as "." or ".."."""
        return (
            path.is_relative_to(self.root)
            and os.path.exists(path)
            and not LITTER.search(self.name(path))
            and self.name(path).split("/")[0] not in ("_build", "helpers", "coursekit")
            and not any(other.is_relative_to(path) for other in [page, *self.pages])
        )

    def _within(self, named: list[Path]) -> list[Path]:
        files = {
            file for path in named for file in (files_under(path) if path.is_dir() else [path])
        }
        return sorted(file for file in files if file.suffix not in PAGE_TYPES)

    def relinked(
        self, page: Path, notebook: NotebookNode, address: Callable[[Target], str | None] | None
    ) -> NotebookNode:
        """Return a copy in which each link leads to its `address`, if that is given.

        A link to a dropped page, or one whose address is None, becomes plain text.
        """
        notebook = from_dict(notebook)
        for cell in notebook.cells:
            changes: list[Change] = []
            for link in cells.pieces_of(cell, "link", "image"):
                target = self.target(page, link.address)
                if target.kind == "dropped":
                    changes += markdown.redirect(link, None) + _bare_heading(cell, link)
                elif address and target.kind in ("page", "file"):
                    new = address(target)
                    changes += markdown.redirect(link, new) if new != link.address else []
            cell.source = markdown.edit(cell.source, changes)
        return notebook


def _bare_heading(cell: NotebookNode, link: Piece) -> list[Change]:
    """A heading that is only a link to a dropped part, over that part's cards, goes with it."""
    return [
        (heading.start, heading.end, "")
        for heading in cells.pieces_of(cell, "heading")
        if cell.source[heading.start : heading.end].strip("# ")
        == cell.source[link.start : link.end]
        and cell.source[heading.end :].lstrip().startswith("```{course-gallery}")
    ]


def title_from(name: str) -> str:
    words = re.sub("[-_]+", " ", name).strip()
    return words[:1].upper() + words[1:]


def matches(pattern: str, folder: Path) -> list[Path]:
    """Return the files or folders that a path stands for. It may hold a * for any text."""
    if not pattern.strip() or "\0" in pattern or "\n" in pattern:
        return []
    pattern = os.path.expanduser(pattern).replace("[", "[[]")
    return [
        Path(os.path.normpath(folder / n)) for n in glob(pattern, root_dir=folder, recursive=True)
    ]


def paths_in(code: str, folder: Path, *, guessing: bool = False) -> list[Path]:
    """Return the paths that code names when run in `folder`, with those of the modules it imports.

    "data/*.csv" names files. "*.csv" only guesses at them, since it would take in the marks too.
    """
    found: list[Path] = []
    texts = [code]
    for text in texts:
        for pattern in python.paths(text):
            head = pattern.partition("*")[0]
            if "*" in pattern and not (head.rpartition("/")[0].strip("./") or guessing):
                continue
            if not pattern.strip("./*~"):
                continue
            pattern = re.sub(r"(?<!/)\*+|\*+(?!/)", "*", pattern)  # ** would search a whole disk
            for path in (path for path in matches(pattern, folder) if path not in found):
                found.append(path)
                if path.suffix == ".py" and path.is_file():
                    texts.append(read_text(path))
    return found


def shown(notebook: NotebookNode) -> NotebookNode:
    """Return a copy for the site. A removed cell stays, empty, to keep the others' numbers."""
    notebook = from_dict(notebook)
    notebook.metadata = {}
    for cell in notebook.cells:
        tags = cells.tags(cell)
        if tags & {"remove-cell", "remove-input"}:
            cell.source = ""
        if tags & {"remove-cell", "remove-output"} and "outputs" in cell:
            cell.outputs = []
        cell.metadata = {key: cell.metadata[key] for key in CELL_METADATA if key in cell.metadata}
        if cell.cell_type == "code":
            cell.source = re.sub(REGION.format("HIDDEN TESTS"), r"\1pass", cell.source)
        _cut(cell, [(piece.start, piece.end, "") for piece in cells.pieces_of(cell, "comment")])
    return notebook


def for_students(notebook: NotebookNode) -> NotebookNode:
    """Return a copy that students can run: as on the site, but without the solutions."""
    cuts: dict[int, list[Change]] = {}
    for index, start, end in solutions(notebook):
        cuts.setdefault(index, []).append((start, end, ""))
    notebook = from_dict(notebook)
    for index, cell in enumerate(notebook.cells):
        before = cell.source
        _cut(cell, cuts.get(index, []))
        if cell.cell_type == "code":
            blank = r"\1raise NotImplementedError"
            cell.source = re.sub(REGION.format("SOLUTION"), blank, cell.source)
            if cell.source != before or "remove-input" in cells.tags(cell):
                cell.outputs = []
    blanks = {cell.id for n, cell in enumerate(notebook.cells) if not cell.source and n not in cuts}
    notebook = shown(notebook)
    notebook.cells = [cell for cell in notebook.cells if cell.source or cell.id in blanks]
    return notebook


def _cut(cell: NotebookNode, changes: list[Change]) -> None:
    """Make the changes, and drop any pasted picture that the rest of the text does not show."""
    if any(start < end for start, end, _ in changes):
        cell.source = markdown.edit(cell.source, changes).strip("\n").rstrip()
    used = {unquote(image.address) for image in cells.pieces_of(cell, "image")}
    for name in [name for name in cell.get("attachments", {}) if f"attachment:{name}" not in used]:
        del cell.attachments[name]
