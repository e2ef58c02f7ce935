"""Links between pages, which must work both on the site and in JupyterLab."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from coursekit.cells import FENCE, LINK, headings
from coursekit.project import CourseError, name_of, pages, place, read_notebook, read_text


def anchor(title: str) -> str:
    """Return a heading's anchor as JupyterLab makes it; the site is set to follow suit."""
    return title.replace("`", "").replace(" ", "-")


def broken_links(root: Path, only: list[Path] | None = None) -> Iterator[str]:
    """Yield a message for each link to a page or heading that the book does not have."""
    listed = pages(root)
    targets = {page.resolve() for page in listed}

    @cache
    def cells(page: Path) -> list[NotebookNode]:
        if page.suffix != ".ipynb":
            return [new_markdown_cell(read_text(page))]
        try:
            return read_notebook(page).cells
        except CourseError:  # Whoever runs the notebook reports this, and links to it can wait.
            return []

    @cache
    def anchors(page: Path) -> set[str]:
        return {anchor(title) for cell in cells(page) for _, title in headings(cell)}

    for page in listed if only is None else only:
        for index, cell in enumerate(cells(page)):
            text = FENCE.sub("", cell.source) if cell.cell_type == "markdown" else ""
            for label, address in LINK.findall(text):
                file, _, section = unquote(address).partition("#")
                if ":" in file or not re.search(r"^$|\.(ipynb|md)$", file):
                    continue
                target = (page.parent / file).resolve() if file else page
                if file and target not in targets:
                    fault = "a page that _toc.yml does not list"
                elif section and cells(target) and section not in anchors(target):
                    fault = "a heading that is not there"
                else:
                    continue
                where = place(page, index) if page.suffix == ".ipynb" else name_of(page)
                yield f"{where}: the link [{label}]({address}) leads to {fault}."
