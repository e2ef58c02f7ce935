"""Homework goes through nbgrader, from the instructor's notebook to marks and feedback."""

import csv
import os
import subprocess
import sys
import sysconfig

import nbformat

from coursekit.project import read_notebook, read_text
from tests import exercise, notebook

STARTER = 'def f(x):\n    """Return twice x."""\n    raise NotImplementedError'
HOMEWORK = [
    "md:# Homework 1\n\n<!-- PRIVATE -->\n\n### Exercise 1: twice (4 points)",
    "factor = int(open('factor.txt').read())",
    *exercise("f(2) == 4", starter=STARTER)[:2],
    (exercise("f(987) == 1974")[1], "hidden-check"),
    exercise(solution="def f(x):\n    return 2 * x + 0 * 777")[2],
    "md:### Exercise 2: why (3 points)\n\nExplain.",
    "md:<details><summary>Solution</summary>PRIVATE</details>",
]
ANSWERS = {
    "right": ("import warnings; warnings.warn('careful'); return factor * x", 4),
    "special": ("return x * x", 2),
    "wrong": ("return x", 0),
    "blank": ("raise NotImplementedError()", 0),
    "endless": ("import time\n    while x > 2: time.sleep(0.01)\n    return 4", 2),
}


def test_the_whole_path(course, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)  # as if activated

    def nbgrader(*arguments):
        command = [sys.executable, "-m", "nbgrader", *arguments]
        done = subprocess.run(command, cwd=marking, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    course.write()
    homework, marking = tmp_path / "private" / "hw1.ipynb", tmp_path / "marking"
    course.put("../private/factor.txt", "2")
    course.put("../private/grades.csv", "PRIVATE")
    nbformat.write(notebook(*HOMEWORK), homework)
    assert "worth 7 points" in course.run("assignment", homework, marking)
    assert "Success" in nbgrader("validate", "source/hw1/hw1.ipynb")
    nbgrader("generate_assignment", "hw1")
    released = course.everything_in("../marking/release")
    assert "Return twice x" in released
    assert not [secret for secret in ("PRIVATE", "777", "987") if secret in released]

    for student, (code, _) in ANSWERS.items():
        work = read_notebook(marking / "release/hw1/hw1.ipynb")
        for cell in work.cells:
            cell.source = cell.source.replace("raise NotImplementedError()", code)
            if student == "right":
                cell.source = cell.source.replace("YOUR ANSWER HERE", "Because.")
        (marking / "submitted" / student / "hw1").mkdir(parents=True)
        nbformat.write(work, marking / "submitted" / student / "hw1" / "hw1.ipynb")
    nbgrader("autograde", "hw1", "--student=[!e]*")
    nbgrader("autograde", "hw1", "--student=endless", "--Execute.timeout=8")
    nbgrader("export")
    rows = list(csv.DictReader(read_text(marking / "grades.csv").splitlines()))
    assert {row["student_id"]: float(row["score"]) for row in rows} == {
        s: a[1] for s, a in ANSWERS.items()
    }
    assert {row["max_score"] for row in rows} == {"7.0"}
    nbgrader("generate_feedback", "hw1")
    feedback = course.everything_in("../marking/feedback")
    assert ">1974<" not in feedback and "== 1974" not in feedback and "f: no" in feedback


def test_it_overwrites_nothing_and_names_what_is_wrong(course, tmp_path):
    homework = course.write(*exercise(), name="hw")
    assert "is inside the course" in course.run("assignment", homework, tmp_path / "marking")
    source = tmp_path / "marking/source/hw/hw.ipynb"
    source.write_text("edited")
    assert "exists and differs" in course.run(
        "assignment", homework, tmp_path / "marking", fails=True
    )
    assert source.read_text() == "edited"
    assert "has no exercise" in course.run("assignment", course.write("1"), "other", fails=True)
