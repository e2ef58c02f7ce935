"""What instructors and students stored with the first release, taken from the history."""

import io
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest

from coursekit.cells import exercises
from coursekit.project import files_under, read_notebook, read_text
from coursekit.workbook import Workbook
from tests import ROOT
from tests.book import BOOK, git
from tests.browsing import unavailable

RELEASE = "de0abf8"


@pytest.fixture
def released(course):
    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT).returncode:
        unavailable(f"This copy's history lacks {RELEASE}.")
    zipfile.ZipFile(io.BytesIO(git(ROOT, "archive", "--format=zip", RELEASE))).extractall(
        course.root
    )
    return course


def test_a_workbook_keeps_every_file_and_its_answers_are_carried_over(released):
    subprocess.run([sys.executable, "-m", "coursekit", "start", "work"], check=True)
    work = released.root / "work"
    chapters = list(work.rglob("*.ipynb"))
    for path in chapters:
        chapter = read_notebook(path)
        for exercise in exercises(chapter):
            chapter.cells[exercise.index - 1].source = f"def {exercise.name}(): return 'mine'"
        nbformat.write(chapter, path)
    before = {path: path.read_bytes() for path in files_under(work)}
    Workbook(BOOK, work).write()
    assert len(chapters) == 14 and before == {path: path.read_bytes() for path in before}
    for path in chapters:
        new = read_notebook(path.with_stem(f"{path.stem}-updated"))
        answers = [e.starter for e in exercises(read_notebook(path))]
        assert answers and [e.starter for e in exercises(new)] == answers
        assert len(new.cells) == len(
            BOOK.for_students(ROOT / "book" / path.relative_to(work)).cells
        )
    assert "api-updated.md" in read_text(work / "START-HERE.ipynb")


@pytest.mark.slow
def test_a_course_folder_builds_and_its_chapters_run_on_today_s_helpers(released):
    for package in ("helpers", "coursekit"):
        shutil.rmtree(released.root / package)
    released.run("build")
    assert len(released.soup("index").select(".gallery li")) == 14
