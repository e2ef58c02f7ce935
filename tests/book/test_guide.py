"""The instructor's guide, followed to the letter."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig

import nbformat
import pytest

from coursekit.executed import Runs
from coursekit.markdown import pieces
from coursekit.project import read_notebook, read_text
from tests import ROOT, notebook
from tests.book import BOOK, git
from tests.browsing import unavailable

GUIDE = read_text(ROOT / "docs" / "instructors.md")
SIX_WEEKS = re.findall(r"`(\w+)`", re.search("For six weeks.*", GUIDE)[0])


@pytest.mark.parametrize("kept", [SIX_WEEKS, ["margins"]], ids=["six weeks", "week 1"])
def test_a_shorter_course_needs_no_other_edit(course, kept):
    if not all(map(Runs(BOOK).is_fresh, BOOK.chapters)):
        unavailable("The chapters have not been run: run `course check`.")
    for name in ("book", "_build/runs"):
        shutil.copytree(ROOT / name, course.root / name, dirs_exist_ok=True)
    shutil.copy(ROOT / "index.md", course.root)
    toc = read_text(ROOT / "_toc.yml")
    for chapter in (chapter for chapter in BOOK.chapters if chapter.stem not in kept):
        line = f"- file: {BOOK.name(chapter.with_suffix(''))}\n"
        toc = toc.replace(line, f"# {line}")
    course.put("_toc.yml", toc)
    course.run("build")
    front = course.soup("index")
    assert len(front.select(".gallery li")) == len(front.select(".course-map li")) == len(kept)
    assert BOOK.title(ROOT / "book/subspaces/index.md").split(". ")[-1] not in course.page("index")


def test_upstream_s_changes_merge_with_an_instructor_s(tmp_path, monkeypatch):
    def add_cell(folder, place, source):
        chapter = read_notebook(folder / "a.ipynb")
        chapter.cells.insert(place, nbformat.v4.new_code_cell(source))
        for count, cell in enumerate(chapter.cells, 1):
            cell.execution_count = count
        nbformat.write(chapter, folder / "a.ipynb")
        (folder / "_toc.yml").write_text(source)
        git(folder, "commit", "-am", source)

    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    git(tmp_path, "init", "-b", "main", theirs)
    shutil.copy(ROOT / ".gitattributes", theirs)
    nbformat.write(notebook(*"abcdef"), theirs / "a.ipynb")
    (theirs / "_toc.yml").touch()
    git(theirs, "add", ".")
    add_cell(theirs, 0, "first")
    git(tmp_path, "clone", theirs, ours)
    add_cell(theirs, 2, "upstream")
    add_cell(theirs, 3, "more")
    add_cell(ours, 4, "ours")

    section = GUIDE.partition("## Take our corrections")[2].replace("ADDRESS", theirs.as_posix())
    steps = "".join(fence.text for fence in pieces(section) if fence.kind == "fence")
    for program, *arguments in map(shlex.split, steps.splitlines()):
        if program == "git":
            git(ours, *arguments)
        elif program == "nbdime":
            subprocess.run([program, *arguments], cwd=ours, check=True)
    sources = [cell.source for cell in read_notebook(ours / "a.ipynb").cells]
    assert sources == ["first", "a", "upstream", "more", "b", "c", "ours", "d", "e", "f"]
    assert read_text(ours / "_toc.yml") == "ours"
