import subprocess
import sys

import pytest


def plain_build(course):
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", "."]
    subprocess.run(command, check=True, capture_output=True)


@pytest.mark.parametrize("build", [plain_build, lambda course: course.run("build")])
def test_no_page_is_stale_and_prose_reruns_nothing(course, build):
    runs = course.root / "runs.txt"
    course.put("helpers/__init__.py", "WORD = 'first'")
    course.put("index.md", "# Front\n\n```{course-pitfalls}\n```")
    course.write(
        "import helpers\nprint('says', helpers.WORD)\nopen('../../runs.txt', 'a').write('x')",
        "md:Old text.",
    )
    build(course)
    assert "says first" in course.page()

    course.edit("Old text.", "## Pitfall: new text.")
    course.edit("# One", "# Renamed")
    build(course)
    assert "New text." in course.page("index")
    assert "new text." in course.page() and "Renamed" in course.page("index")
    assert runs.read_text() == "x"

    course.put("helpers/__init__.py", "WORD = 'second'")
    build(course)
    assert "says second" in course.page()

    course.edit("'says'", "'shouts'")
    build(course)
    assert "shouts second" in course.page()


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1 / 0", "cell 2 failed"),
        ("import warnings\nwarnings.warn('careful')", "cell 2 prints a warning"),
        ("import matplotlib.pyplot as plt\nplt.plot([1]);", "cell 2: a figure has no alt text"),
        ("md:#### Too deep", "header level"),
    ],
)
def test_a_fault_fails_the_build_every_time(course, cell, cause):
    course.write(cell)
    for _ in range(2):
        report = course.run("build", fails=True)
        assert cause in report and "sphinx/application.py" not in report


def test_a_misspelt_key_in_the_contents_is_named(course):
    course.write()
    course.put("_toc.yml", "format: jb-book\nroot: index\nchapter:\n  - file: book/part/one\n")
    report = course.run("build", fails=True)
    assert report.startswith("_toc.yml: ") and "'chapter'" in report


@pytest.mark.parametrize("command", ["build", "check"])
def test_a_broken_notebook_is_blamed_and_not_the_links_to_it(course, command):
    course.put("index.md", "# Front\n\n[Begin](book/part/one.ipynb#One)\n")
    course.chapter.write_text("{")
    report = course.run(command, fails=True)
    assert "one.ipynb: line 1 is not valid JSON" in report and "the link" not in report
