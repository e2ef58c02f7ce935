"""A term that several chapters use leads to the one that is about it."""

HOMES = {
    "support vector": "margins",
    "SVM": "margins",
    "hinge loss": "margins",
    "gamma": "parameter_selection",
    "Nystroem": "large_data",
    "random features": "large_data",
    "CCA": "cca",
    "kernel CCA": "kernel_cca",
    "canonical angle": "mutual_subspaces",
    "precision": "precision_recall",
    "recall": "precision_recall",
    "calibration": "softmax",
    "Otsu": "edge_learning",
}


def test_search_puts_the_chapter_that_explains_it_first(page, site):
    for words, chapter in HOMES.items():
        page.goto(f"{site}search.html?q={words}")
        first = page.locator("#search-results a").first.get_attribute("href")
        assert f"/{chapter}.html" in first, words
        assert "\\" not in "".join(page.locator("#search-results li").all_text_contents()), words


def test_an_excerpt_does_not_start_after_an_initial(page, site):
    page.goto(f"{site}search.html?q=Platt 1999")
    assert page.locator("#search-results p").first.text_content().startswith("J. ")
