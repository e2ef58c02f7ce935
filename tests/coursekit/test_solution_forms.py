"""Solutions as authors write them for other tools are withheld too."""

import pytest

from coursekit import rules
from coursekit.public import for_students, shown
from tests import notebook

OPENING = "md:<details><summary>Solution</summary>"


def text(made):
    return "\n".join(cell.source for cell in made.cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["md:```{admonition} Solution\n:class: tip, dropdown\nSECRET\n```"],
        ["md:```{admonition} Click here\n:class: dropdown\nSECRET\n```"],
        ["md:````{dropdown} Show me\n```python\nSECRET\n```\n````"],
        ["md:```{toggle}\nSECRET\n```"],
        ["md::::{solution} first-exercise\nSECRET\n:::"],
        [OPENING, "SECRET = 1", "md:SECRET\n\n</details>"],
        [OPENING, "md:<details><summary>Hint</summary>a</details>", "md:SECRET </DETAILS>"],
    ],
)
def test_a_directive_or_a_fold_over_several_cells_is_withheld(cells):
    made = notebook("md:## Exercise 1\nKept", *cells, "md:Kept")
    assert "SECRET" in text(shown(made))
    assert text(for_students(made)) == "## Exercise 1\nKept\nKept"


@pytest.mark.parametrize(
    "source",
    [
        "## Exercise 1\n```{hint}\n:class: dropdown\na\n```",
        "## Exercise 1\n```{note}\na\n```",
        "```{dropdown} Proof\na\n```",
        "```{admonition} Solution\n:class: dropdown public\na\n```",
        "````text\n```{solution}\n```\n````",
    ],
)
def test_other_directives_stay(source):
    assert text(for_students(notebook(f"md:{source}"))) == source


def test_a_fold_that_is_never_closed_ends_with_its_cell():
    made = notebook(OPENING + "SECRET", "kept", "md:<details><summary>Hint</summary>a</details>")
    assert [cell.id for cell in for_students(made).cells] == ["c2", "c3"]


@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        (["md:**Solution.** It is 3."], ""),
        (["md:What is it?\n\nAnswer: 3", "starter"], "\nWhat is it?\nstarter"),
        (["md:<b>Solution 2</b>", "x = 3", "x", "md:Next", "y"], "\nNext\ny"),
        (["md:Solution: 3\n\n## Exercise 2", "starter"], "\n## Exercise 2\nstarter"),
    ],
)
def test_what_follows_a_label_is_withheld_and_pointed_out(course, cells, kept):
    page = course.write("md:## Exercise 1", *cells)
    assert text(course.book().for_students(page)).endswith(f"## Exercise 1{kept}")
    assert [index for index, _ in rules.withheld(course.book(), page)] == [2]


@pytest.mark.parametrize(
    "source",
    [
        "## Exercise 1\n**Answer** in one sentence.",
        "## Exercise 1\nFind the\nsolution. Is it unique?",
        "## Exercise 1\nWhy?\n\n**Answer:**",
        "## Exercise 1\n```text\nAnswer: 3\n```",
        "## Margins\nSolution: let some points in.",
    ],
)
def test_a_label_that_gives_nothing_away_stays(source):
    assert text(for_students(notebook(f"md:{source}", "code"))) == f"{source}\ncode"
