"""Students get the listed pages and the files that those name, and nothing else."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coursekit.public import for_students, shown
from tests import notebook

FOLD = "<details><summary>{}</summary>\n\n{}\n\n</details>"


def text(made):
    return "\n".join(cell.source for cell in made.cells)


@pytest.mark.parametrize(
    "cells",
    [
        *(
            ["md:" + FOLD.format(words, "SECRET")]
            for words in [
                "<b>Solution</b>",
                "Show solution",
                "Lösung",
                "Click here",
                "Hint and answer",
            ]
        ),
        ["md:" + FOLD.format("Solution", FOLD.format("Hint", "a") + "\n\nSECRET")],
        ["md:" + FOLD.format("Hint", FOLD.format("Solution", "SECRET"))],
        ["md:### Exercise 2\n\n" + FOLD.format("Proof", "SECRET")],
        ["md:1. It costs $5. <DETAILS open><summary>Answer</summary>SECRET $x$</DETAILS>"],
        ["md:> <details>\n> <summary>\n> Solution\n> </summary>\n>\n> SECRET\n> </details>"],
        ["md:<details><summary>Solution</summary>\n\n```html\n</details>\n```\n\nSECRET"],
        ["md:## Exercise 1\nAsk.\n### Solution", "SECRET = 1", "md:SECRET\n## Next"],
        [("SECRET = 1", "solution")],
        ["# Solution\nSECRET = 1"],
        ["def f():\n    ### BEGIN SOLUTION\n    return SECRET\n    ### END SOLUTION"],
    ],
)
def test_a_solution_is_on_the_site_but_not_in_a_notebook(cells):
    made = notebook("md:# Kept", *cells, "md:## Kept too")
    assert "SECRET" in text(shown(made))
    assert "SECRET" not in text(for_students(made)) and text(for_students(made)).count("Kept") == 2


@pytest.mark.parametrize(
    "source",
    [
        "### Exercise 1\n\n" + FOLD.format("Hint", "a"),
        FOLD.format("Proof of the theorem", "a"),
        "## Check yourself\n\n" + FOLD.format("Answer", "a"),
        '<details class="public"><summary>Lösung</summary>a</details>',
        "## The solution of the dual\n\n## Solution\n\n`<!-- a -->`\n\n```\n<details>\n```",
    ],
)
def test_what_is_not_a_solution_stays(source):
    assert text(for_students(notebook(f"md:{source}"))) == source


@given(
    st.lists(
        st.sampled_from(["a", "$", "`b`", "*", "\n", "\n\n", "> ", "- ", "| ", "[a](b)"]),
        max_size=8,
    ),
    st.sampled_from(
        [
            "<!-- SECRET -->",
            "<span hidden>SECRET</span>",
            "\n\n[//]: # (SECRET)\n",
            "\n\n<!-- a\n\nSECRET",
        ]
    ),
)
def test_no_comment_gets_out(before, comment):
    made = notebook(f"md:{''.join(before)} {comment}")
    assert "SECRET" not in text(shown(made)) + text(for_students(made))


@pytest.mark.parametrize(
    ("cell", "named"),
    [
        ("md:[a](data/a.csv) <img src='my%20fig.png'>", ["data/a.csv", "my fig.png"]),
        ("md:[all](data/)", ["data/a.csv", "data/b.txt"]),
        ("read('data/a.csv')", ["data/a.csv"]),
        ("%%time\nread(Path('data') / 'a.csv')", ["data/a.csv"]),
        ("%matplotlib inline\nread(os.path.join('.', 'data', 'b.txt'))", ["data/b.txt"]),
        ("read(f'data/{name}.csv')", ["data/a.csv"]),
        ("folder = 'data'", ["data/a.csv", "data/b.txt"]),
        ("!head data/a.csv", ["data/a.csv"]),
        ("from tools import f", ["data/b.txt", "tools.py"]),
        ("read(f'{name}.csv'), glob('*'), listdir('.'), listdir('..'), open('.env')", []),
        ("# read('grades.csv')\nprint('grades.csv')\ntable['data']", []),
        ("plt.title('data'), plt.plot(x, label='data'), {'data': 1}", []),
        (("read('grades.csv')", "remove-cell"), []),
        ("md:<!-- [a](grades.csv) --> [b](exam.md)", []),
        ("md:" + FOLD.format("Solution", "[a](grades.csv)"), []),
        ("read('../../../outside.csv')", []),
    ],
)
def test_the_files_that_a_page_names(course, cell, named):
    for name in [
        "data/a.csv",
        "data/b.txt",
        "data/a.csv.orig",
        "data/exam.md",
        "my fig.png",
        "grades.csv",
        "exam.md",
        ".env",
        "../../../outside.csv",
    ]:
        course.put(f"book/part/{name}", "")
    course.put("book/part/tools.py", "TEXT = open('data/b.txt')")
    course.write(cell)
    files = course.book().files(course.chapter)
    assert [file.relative_to(course.chapter.parent).as_posix() for file in files] == named


def test_nothing_private_is_in_anything_that_is_made(course, monkeypatch):
    monkeypatch.setenv("COURSE_REPOSITORY", "https://github.com/OWNER/NAME")
    for name in ("grades.csv", "solutions.py", "one.ipynb.orig", "exam.md"):
        course.put(f"book/part/{name}", "PRIVATE")
    course.put("book/part/dose.csv", "NAMED")
    course.put("index.md", "# Front\n\n% PRIVATE\n\n<!-- PRIVATE -->\n\n```{course-gallery}\n```")
    course.write(
        "md:Text. <!-- PRIVATE --> See [next week](two.ipynb#Top). [So](gone.ipynb)",
        ("print('PRIVATE')", "remove-cell"),
        ("print('shown')  # PRIVATE", "remove-input"),
        ("print('PRI' + 'VATE')", "remove-output"),
        "open('dose.csv').read()",
        "md:" + FOLD.format("Show me", "WORKING"),
    )
    course.write(
        "md:## Top\nPRIVATE [file](grades.csv)", "print('PRIVATE')", name="two", title="# PRIVATE"
    )
    course.list("one", "two", "#gone")
    course.run("refresh")
    course.run("build")
    course.run("slides")
    for folder in ("_build/html", "_build/slides"):
        assert "PRIVATE" in course.everything_in(folder)

    course.list("one", "#lost", "#two", "#gone")
    course.run("build")
    assert "PRIVATE" not in course.everything_in("_build/slides")
    course.run("slides")
    monkeypatch.chdir(course.chapter.parent)
    report = course.run("start", course.root / "work")
    assert f"the course in {course.root}" in report and "book/part/grades.csv" in report
    for folder in ("_build/html", "_build/slides", "work"):
        assert "PRIVATE" not in course.everything_in(folder)
    for folder in ("_build/html/notebooks", "_build/html/colab", "work"):
        assert "WORKING" not in course.everything_in(folder)
        assert "NAMED" in course.everything_in(folder)
    assert "WORKING" in course.page() and "See next week." in course.page()


def test_an_instructor_adds_a_file(course):
    course.write()
    course.put("book/part/extra.csv", "EXTRA")
    course.put("_config.yml", "student_files: [book/part/lost.csv]")
    assert "student_files has book/part/lost.csv" in course.run("start", "work", fails=True)
    course.put("_config.yml", "student_files: [book/part/extra.csv]")
    course.run("start", "work")
    assert (course.root / "work/part/extra.csv").read_text() == "EXTRA"
