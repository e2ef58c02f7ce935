"""The `{course-…}` blocks, which survey the book. They are written as Markdown, for any edition."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, from_dict

from coursekit import cells, markdown
from coursekit.editions import link, repository
from coursekit.markdown import Piece, literal
from coursekit.project import CourseError, name_of
from coursekit.public import Book, Target

Writer = Callable[[Book, Path, str, str], str]  # given the block's argument and its body


def expand(
    book: Book, page: Path, notebook: NotebookNode, writers: dict[str, Writer]
) -> NotebookNode:
    """Return a copy with each block that `writers` names written out."""

    def changes(fences: list[Piece]) -> Iterator[markdown.Change]:
        for fence in fences:
            name, _, argument = fence.address.partition(" ")
            if name in writers:
                yield (
                    fence.start,
                    fence.end,
                    writers[name](book, page, argument.strip(), fence.text),
                )

    notebook = from_dict(notebook)
    for cell in notebook.cells:
        cell.source = markdown.edit(cell.source, changes(cells.pieces_of(cell, "fence")))
    return notebook


def needs(book: Book, chapter: Path) -> list[Path]:
    """Return the earlier chapters that its "Before you start" paragraph links to."""
    for cell in book.shown(chapter).cells:
        if cell.cell_type == "markdown" and "Before you start" in cell.source:
            links = markdown.to_html(cell.source).select('p:-soup-contains("Before you start") a')
            linked = {book.target(chapter, str(a.get("href", "#"))).path for a in links}
            return [
                path for path in book.chapters[: book.chapters.index(chapter)] if path in linked
            ]
    return []


def question(book: Book, chapter: Path) -> str:
    """Return the first words of a chapter, as Markdown."""
    texts = (cell.source for cell in book.shown(chapter).cells[:3] if cell.cell_type == "markdown")
    for paragraph in (p for text in texts for p in markdown.to_html(text)("p")):
        if markdown.text_of(paragraph, lambda formula: ""):
            return literal(markdown.text_of(paragraph))
    return ""


def parts(book: Book, folder: str) -> Iterator[tuple[Path | None, list[Path]]]:
    """Yield the chapters in the named folder or, with no name, each part's page and chapters."""
    groups: dict[Path | None, list[Path]] = {}
    for chapter in book.chapters:
        part = next((p for p, pages in book.contents.parts.items() if chapter in pages), None)
        if folder in ("", chapter.parent.name):
            groups.setdefault(None if folder else part, []).append(chapter)
    yield from groups.items()


def linked(book: Book, page: Path, other: Path) -> str:
    return f"[{literal(book.numbered_title(other))}]({link(page, other)})"


def gallery(book: Book, page: Path, folder: str, body: str) -> str:
    text = ""
    for part, chapters in parts(book, folder):
        text += f"### {literal(book.title(part))}\n\n" if part else ""
        text += "".join(f"- {linked(book, page, c)}  \n  {question(book, c)}\n" for c in chapters)
        text += "\n"
    return text


def routes(book: Book, page: Path, argument: str, body: str) -> str:
    """Each line, "a wish: chapter, chapter", gets those chapters and all that they build on."""
    rows, named = "", {chapter.stem: chapter for chapter in book.chapters}
    for wish, _, goals in (line.rpartition(":") for line in body.splitlines() if line.strip()):
        if all(name.strip() in named for name in goals.split(",")):
            route = [named[name.strip()] for name in goals.split(",")]
            for chapter in route:
                route += [path for path in needs(book, chapter) if path not in route]
            links = ", ".join(linked(book, page, c) for c in book.chapters if c in route)
            rows += f"| {wish} | {links} |\n"
    return f"| If you want to | Read |\n|---|---|\n{rows}" * bool(rows)


def pitfalls(book: Book, page: Path, argument: str, body: str) -> str:
    text = ""
    for chapter in book.chapters:
        items = ""
        for title in (heading.text for heading in cells.headings(book.shown(chapter))):
            if name := title.removeprefix("Pitfall: ") * title.startswith("Pitfall: "):
                address = (
                    link(page, chapter) + Target("page", chapter, markdown.anchor(title)).fragment
                )
                if re.match("[a-z']+[ ,]", name):  # a word, and not γ or f(x)
                    name = name[0].upper() + name[1:]
                items += f"- [{literal(name)}]({address})\n"
        text += f"**{literal(book.numbered_title(chapter))}**\n\n{items}\n" * bool(items)
    return f'<div class="course-pitfalls">\n\n{text}</div>\n'


def install(book: Book, page: Path, argument: str, body: str) -> str:
    """The command that installs the course or, for "update", replaces it whatever its version."""
    home = repository(book)
    source = f"kernel-course[lab] @ {home.requirement}" if home else ".[lab]"
    lines = f'python -m pip install --force-reinstall --no-deps "{source}"\n' * (
        argument == "update"
    )
    lines += f'python -m pip install --prefer-binary "{source}"\n'
    where = "Ask your instructor for the course's source folder, and run this inside it:\n\n"
    return where * (not home) + f"```sh\n{lines}```"


def docstrings(book: Book, page: Path, argument: str, body: str) -> str:
    """What Sphinx's `automodule` shows, for the workbook, where there is no Sphinx."""
    text = ""
    for name in re.findall(r"automodule:: *(\S+)", body):
        try:
            module = import_module(name)
        except ImportError as error:
            raise CourseError(f"{name_of(page)} describes {name}, which fails: {error}") from None
        text += f"{inspect.getdoc(module) or ''}\n\n" + "".join(_members(module, name, "###"))
    return text


def _members(owner: Any, module: str, marks: str) -> Iterator[str]:
    for name, member in inspect.getmembers(owner, inspect.isroutine) + inspect.getmembers(
        owner, inspect.isclass
    ):
        ours = str(getattr(member, "__module__", "")).split(".")[0] == module.split(".")[0]
        ours &= inspect.isclass(owner) or getattr(member, "__module__", "") == module
        if ours and not name.startswith("_") and (text := inspect.getdoc(member)):
            signature = inspect.Signature()
            with suppress(ValueError):  # An exception has none.
                signature = inspect.signature(member)
            bare = [
                p.replace(annotation=p.empty)
                for p in signature.parameters.values()
                if p.name != "self"
            ]
            call = f"{name}{inspect.Signature(bare)}"
            yield f"{marks} {literal(name)}\n\n```python\n{call}\n```\n\n````text\n{text}\n````\n\n"
            yield from _members(member, module, f"{marks}#") if inspect.isclass(member) else []


WRITERS: dict[str, Writer] = {
    "{course-gallery}": gallery,
    "{course-routes}": routes,
    "{course-pitfalls}": pitfalls,
    "{course-install}": install,
}
