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
        ("1 / 0", "cell 2: it failed"),
        ("md:[data](lost.csv)", "cell 2: the link [data](lost.csv) leads to no file"),
        (r"md:By \eqref{lost}.", "cell 2: no equation is labelled lost"),
        ("md:```{include} lost.md\n```", 'one.ipynb: cell 2: CRITICAL: Directive "include"'),
        ("md:```{note}\n```", "one.ipynb: cell 2: ERROR: Content block expected"),
        ("import warnings\nwarnings.warn('careful')", "cell 2: it prints a warning"),
        ("import matplotlib.pyplot as plt\nplt.plot([1]);", "cell 2: a figure has no alt text"),
        ("md:#### Too deep", "cell 2: “Too deep” has the wrong heading level"),
    ],
)
def test_a_fault_fails_the_build_every_time(course, cell, cause):
    course.write(cell, house=True)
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


COUNT = "open('../..' + chr(47) + 'runs.txt', 'a').write('{}')"


def test_data_reruns_the_chapters_that_it_could_affect_and_no_others(course, tmp_path):
    def runs():
        course.run("build")
        log = course.root / "runs.txt"
        ran = "".join(sorted(log.read_text()))
        log.write_text("")
        return ran

    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "value.txt").write_text("old")
    course.chapter.with_name("linked").symlink_to(tmp_path / "elsewhere")
    for name in ("cat/1.txt", "cat/2.txt", "dog/3.txt"):
        course.put(f"book/part/pics/{name}", "same")
    course.put("book/part/words.py", "WORD = 'one'")
    course.list("one", "two")
    course.write("import os\nprint('cats:', len(os.listdir('pics/cat')))", COUNT.format(1))
    hidden = "''.join(reversed('txt.eulav/deknil'))"  # a path that no reading of the code reveals
    course.write(
        f"import words\nprint(words.WORD, open({hidden}).read())", COUNT.format(2), name="two"
    )
    assert runs() == "12"

    course.put("book/part/unrelated.png", "")
    (course.root / "book/part/pics/cat/2.txt").rename(course.root / "book/part/pics/dog/2.txt")
    assert runs() == "1" and "cats: 1" in course.page()
    (tmp_path / "elsewhere" / "value.txt").write_text("new")
    assert runs() == "2" and "one new" in course.page("book/part/two")
    course.put("book/part/words.py", "WORD = 'other'")
    assert runs() == "2" and "other new" in course.page("book/part/two")


def test_a_check_s_run_serves_the_build(course):
    course.write("print('hello')", "'hidden';", COUNT.format(1))
    course.run("check")
    course.run("build")
    assert (course.root / "runs.txt").read_text() == "1"
    assert [output.text for output in course.soup().select("pre.output")] == ["hello", "1"]
