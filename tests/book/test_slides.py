import pytest

from coursekit.site.slides import deck
from tests.book import BOOK, stem
from tests.browsing import open_deck

# A figure's smallest labels have 10 points, which is 13.9 pixels at its own size.
MEASURE = """() => Reveal.getSlides().map((section, number) => {
    Reveal.slide(number, 0, 99);
    const slide = section.firstElementChild, zoom = +slide.style.zoom;
    const scales = all("img.course-figure", slide).map(i =>
        Math.min(i.clientWidth / i.getAttribute("width"),
                 i.clientHeight / i.getAttribute("height")));
    return {
        number: number + 1, zoom, label: 13.9 * zoom * Math.min(9, ...scales),
        overflows: slide.getBoundingClientRect().height
            > all(".slides")[0].getBoundingClientRect().height + 1,
        title: all("h1, h2, h3", slide)[0].textContent,
        notes: section.lastElementChild.textContent.trim(),
        hasEvidence: all(".cell_output", slide).length > 0, figures: scales.length,
    };
})"""


@pytest.mark.parametrize("path", BOOK.chapters, ids=stem)
def test_a_deck_carries_a_lecture_at_a_size_that_a_room_can_read(page, site, path):
    open_deck(page, deck(BOOK, path).as_uri())
    slides = page.evaluate(MEASURE)
    assert len(slides) >= 15 and page.locator(".fit mjx-container").count()
    assert page.locator("[data-mjx-error], g[fill='red']").count() == 0
    assert not [(s["number"], s["zoom"]) for s in slides if s["overflows"] or s["zoom"] < 0.75]
    assert any(slide["figures"] for slide in slides)
    assert not [(s["number"], s["label"]) for s in slides if not s["label"] >= 18]  # NaN too
    assert "$" not in "".join(page.locator(".fit :is(p, li, td)").all_text_contents())
    assert sum(bool(slide["notes"]) for slide in slides) > len(slides) / 2
    pitfalls = {slide["title"] for slide in slides if slide["title"].startswith("Pitfall")}
    assert pitfalls and pitfalls <= {slide["title"] for slide in slides if slide["hasEvidence"]}
    assert "Take-aways" in [slide["title"] for slide in slides] and not page.faults
