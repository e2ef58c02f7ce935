"""Every chapter has the parts that readers are promised. `course check` runs them."""

import re
from dataclasses import replace

import pytest

from coursekit import cells, prose, python, rules
from coursekit.outputs import printed
from coursekit.overviews import needs
from coursekit.project import read_text
from coursekit.site import live
from tests import ROOT
from tests.book import BOOK, stem


@pytest.mark.parametrize("path", BOOK.chapters, ids=stem)
def test_a_chapter_is_complete(path):
    notebook = BOOK.source(path)
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    titles = [heading.text for heading in cells.headings(notebook)]
    assert "**You will learn" in text and "**Before you start" in text
    assert {"Take-aways", "Check yourself", "Exercises", "Further reading"} <= set(titles)
    folds = [fold.text for cell in notebook.cells for fold in cells.pieces_of(cell, "fold")]
    assert folds.count("Solution") == sum(bool(re.match(r"Exercise \d", t)) for t in titles)
    assert folds.count("Solution") + any(title.startswith("Project: ") for title in titles) >= 4
    exercises = list(cells.exercises(notebook))
    assert exercises and any(map(rules.captions, cells.code_cells(notebook)))
    for exercise in exercises:
        assert exercise.mistakes, f"{exercise.name} has no wrong answer for its check to reject"
        assert "not attempted" in printed(notebook.cells[exercise.index])
    assert not re.search(r"```\{|^:::", text, re.MULTILINE), "JupyterLab cannot show directives"
    for cell in cells.code_cells(notebook):
        assert printed(cell).count("[Figure") == len(rules.captions(cell)), "a caption is missing"
    assert not BOOK.files(path), "a chapter's download needs no other file"


@pytest.mark.parametrize("path", BOOK.pages, ids=stem)
def test_a_page_is_held_to_the_house_rules_and_hides_only_solutions(path):
    assert cells.keeps_house_rules(BOOK.source(path)) and not list(rules.withheld(BOOK, path))


def test_the_students_chapters_have_all_the_code_and_no_solution():
    for path in BOOK.chapters:
        full, student = BOOK.source(path), BOOK.for_students(path)
        assert [c.source for c in cells.code_cells(student)] == [
            c.source for c in cells.code_cells(full)
        ]
        assert [e.solution for e in cells.exercises(student)] == [
            None for _ in cells.exercises(full)
        ]


def test_most_exercises_run_in_the_page():
    notebooks = [BOOK.shown(path) for path in BOOK.chapters]
    runs = [live.prelude(n, e) is not None for n in notebooks for e in cells.exercises(n)]
    assert sum(runs) >= 0.8 * len(runs) > 0


def test_the_prose_check_catches_95_per_cent_of_slips_in_a_last_digit():
    caught = []
    for passage in (p for path in BOOK.chapters for p in prose.passages(BOOK, path)):
        for place, figure in enumerate(passage.figures):
            head, digit, tail = re.fullmatch(r"(.*)(\d)(\D*)", figure.text).groups()
            for other in {int(digit) - 1, int(digit) + 1} & set(range(10)):
                [slip] = prose.figures(f"{head}{other}{tail}")
                figures = list(passage.figures)
                figures[place] = slip = replace(slip, side=figure.side)
                caught.append(slip in replace(passage, figures=figures).unsupported())
    assert len(caught) > 300 and sum(caught) >= 0.95 * len(caught)


def test_run_all_downloads_nothing_until_the_reader_asks():
    code = [cell.source for path in BOOK.chapters for cell in cells.code_cells(BOOK.source(path))]
    downloads = [source for source in code if python.calls(source, "fetch_cats_and_dogs")]
    assert downloads
    for source in downloads:
        exec(source, {"fetch_cats_and_dogs": lambda: pytest.fail("It downloads unasked.")})


def test_the_guide_s_term_has_every_chapter_once_and_after_what_it_needs():
    weeks = re.findall(r"(?m)^\| (\d+) \| (.*?) \|", read_text(ROOT / "docs" / "instructors.md"))
    order = [name for _, names in weeks for name in re.findall(r"`(\w+)`", names)]
    assert len(weeks) == 12 and sorted(order) == sorted(path.stem for path in BOOK.chapters)
    pairs = [(need.stem, path.stem) for path in BOOK.chapters for need in needs(BOOK, path)]
    assert pairs and all(order.index(need) < order.index(chapter) for need, chapter in pairs)
