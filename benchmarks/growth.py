"""How the commands grow: on a small course, and with ten times its pages, cells or files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from shutil import copy
from subprocess import DEVNULL, run
from tempfile import TemporaryDirectory

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from benchmarks.commands import COURSE, watched
from benchmarks.harness import Row
from coursekit.project import notebook_bytes, read_text, write_whole
from coursekit.start import INSTALLED

TEXT = """## Exercise {n}

Square $x_{{{n}}} = {n}$, as in [the last section](#Exercise-{last}).

$$y = x_{{{n}}}^2$$"""
CHECK = """with checking("square_{n}"):
    expect(square_{n}(3), 9)"""
SOLUTION = """<details><summary>Solution</summary>

```python
def square_{n}(x):
    return x * x
```

</details>"""


def write_course(root: Path, chapters: int, exercises: int, files: int) -> None:
    """Write a course of ordinary notebooks, which all read one folder of files."""
    cells = [
        new_markdown_cell("# Squares"),
        new_code_cell("import os\nfrom helpers.exercises import checking, expect"),
        new_code_cell('len(os.listdir("data"))'),
    ]
    for n in range(exercises):
        cells += [
            new_markdown_cell(TEXT.format(n=n, last=max(n - 1, 0))),
            new_code_cell(f"def square_{n}(x):\n    raise NotImplementedError"),
            new_code_cell(CHECK.format(n=n)),
            new_markdown_cell(SOLUTION.format(n=n)),
        ]
    for n in range(chapters):
        write_whole(root / "book" / f"week{n}.ipynb", notebook_bytes(new_notebook(cells=cells)))
    for n in range(files):
        write_whole(root / "book" / "data" / f"{n}.txt", bytes(10_000))
    write_whole(root / "index.md", b"# A course\n")
    write_whole(root / "_toc.yml", b"format: jb-book\nroot: index\nchapters:\n  - glob: book/*\n")
    copy(INSTALLED / "_config.yml", root)


def rows() -> Iterator[Row]:
    for name, sizes in {
        "3 chapters of 80 cells, 300 files": (3, 20, 300),
        "30 chapters": (30, 20, 300),
        "800 cells": (3, 200, 300),
        "3,000 files": (3, 20, 3000),
    }.items():
        with TemporaryDirectory() as scratch:
            root = Path(scratch, "course").resolve()
            write_course(root, *sizes)
            for command in [
                "refresh",
                "check",
                "build",
                "slides",
                "pdf",
                "assignment book/week0.ipynb ../marking",
                "start ../workbook",
                "start ../workbook",  # with a correction
            ]:
                job = partial(run, COURSE + command.split(), cwd=root, check=True, stdout=DEVNULL)
                again = command.startswith("start") and Path(scratch, "workbook").exists()
                for page in root.glob("book/*.ipynb") if again else []:
                    write_whole(page, read_text(page).replace("Square ", "Now square ").encode())
                yield watched(f"`course {command.split()[0]}`{' again' * again}: {name}", job)
