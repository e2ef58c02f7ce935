"""A term that several chapters use leads to the one that is about it."""

import pytest


@pytest.mark.parametrize(
    ("words", "chapter"),
    [
        ("precision", "precision_recall"),
        ("recall", "precision_recall"),
        ("calibration", "softmax"),
        ("random features", "large_data"),
    ],
)
def test_the_chapter_on_a_subject_outranks_an_earlier_mention(page, site, words, chapter):
    page.goto(f"{site}search.html?q={words}")
    assert f"/{chapter}.html" in page.locator("#search-results a").first.get_attribute("href")


def test_an_excerpt_does_not_start_after_an_initial(page, site):
    page.goto(f"{site}search.html?q=Platt 1999")
    assert page.locator("#search-results p").first.text_content().startswith("J. ")
