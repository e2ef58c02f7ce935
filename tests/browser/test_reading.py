"""Sliders, search, menus and the Back button, also on a phone with a slow line."""

import re

import pytest
from playwright.sync_api import expect

from tests.browsing import throttle, visit

ONE = "book/part/one.html"
PHONE = {"width": 375, "height": 700}
# Records each pair of label and picture that is ever on screen together.
WATCH = """() => {
    const slider = document.querySelector("course-slider");
    window.pairs = new Set();
    const look = () => {
        const image = slider.querySelector("img");
        pairs.add(`${slider.querySelector("span").textContent} ${image.alt} ${image.complete}`);
        requestAnimationFrame(look);
    };
    look();
}"""


def slider(page):
    whole = page.locator("course-slider")
    whole.scroll_into_view_if_needed()
    whole.locator("img").evaluate("image => image.decode()")
    return [whole.locator(part) for part in ("input", "span", "img", "[role=status]")]


def test_a_slider_on_a_slow_line_never_mislabels_and_fetches_the_wanted_frame_first(page, site):
    visit(page, site + ONE)
    handle, label, image, notice = slider(page)
    frames, asked = page.evaluate("document.querySelector('course-slider').frames"), []
    page.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
    page.evaluate(WATCH)
    throttle(page, 800)
    handle.fill("7")
    expect(notice).to_have_text("Loading k = 7…")
    expect(label).to_have_text("7")
    expect(notice).to_be_empty()
    assert frames[7]["src"].endswith(asked[0])
    page.evaluate("new Promise(requestAnimationFrame)")
    seen = set(page.evaluate("[...pairs]"))
    assert seen == {"3 Noise number 3. true", "7 Noise number 7. true"}


def test_a_slider_says_when_it_is_offline_and_recovers(page, site):
    visit(page, site + ONE)
    handle, label, image, notice = slider(page)
    page.context.set_offline(True)
    handle.fill("8")
    expect(notice).to_contain_text("Could not load k = 8")
    assert label.text_content() == "3" and image.evaluate("image => image.naturalWidth")
    page.context.set_offline(False)
    expect(label).to_have_text("8")


def test_a_slider_follows_keys_and_taps_but_not_a_scroll(page, site):
    page.set_viewport_size(PHONE)
    visit(page, site + ONE)
    handle, label, image, _ = slider(page)
    handle.press("ArrowRight")
    expect(image).to_have_attribute("alt", "Noise number 4.")
    handle.tap(position={"x": 3, "y": 20})
    expect(label).to_have_text("0")
    box, top = handle.bounding_box(), page.evaluate("scrollY")
    x, y, session = box["x"] + box["width"] - 5, box["y"] + 20, page.context.new_cdp_session(page)
    for kind, rise in [("touchStart", 0), *(("touchMove", 20 * n) for n in range(1, 8))]:
        session.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - rise}]}
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function(f"scrollY > {top}")
    expect(handle).to_have_value("0")
    expect(label).to_have_text("0")
    assert page.url == site + ONE


def test_without_scripts_a_slider_is_a_still(browser, site):
    page = browser.new_page(java_script_enabled=False)
    page.goto(site + ONE)
    expect(page.locator("course-slider img")).to_be_visible()
    expect(page.locator("course-slider input")).to_have_count(0)


def test_back_returns_to_the_same_place_with_the_slider_in_step(page, site):
    visit(page, site + ONE)
    page.locator("details.hide summary").first.click()
    handle, label, image, _ = slider(page)
    handle.fill("6")
    link = page.get_by_role("link", name="the notes")
    link.evaluate("link => link.scrollIntoView({block: 'center', behavior: 'instant'})")
    before = link.bounding_box()["y"]
    link.click()
    page.wait_for_url("**/notes.html")
    page.go_back()
    page.evaluate("async () => { await typeset }")
    assert abs(link.bounding_box()["y"] - before) < 5
    expect(label).to_have_text(handle.input_value())
    expect(image).to_have_attribute("alt", f"Noise number {handle.input_value()}.")


@pytest.mark.parametrize(
    ("spelling", "from_disk"), [("Nyström", 0), ("nystrom", 1), ("NYSTROEM", 0)]
)
def test_search_lands_on_the_definition(page, site, sample, spelling, from_disk):
    home = (sample / "_build/html").as_uri() + "/" if from_disk else site
    page.set_viewport_size(PHONE)
    page.goto(f"{home}search.html?q={spelling}")
    results = page.locator("#search-results li")
    expect(results.locator("a")).to_have_text(["1. One › Steps", "1. One › Other uses"])
    expect(results.first.locator("p")).to_contain_text("The Nyström method takes a sample.")
    results.last.locator("a").click()
    expect(page.locator("article mark")).to_be_in_viewport()
    assert page.locator("article mark").text_content() == "Nystroem" and not page.faults


def test_a_query_stays_text(page, site):
    page.goto(site + "search.html?q=<img src=x onerror=alert(1)> (")
    expect(page.locator("#search-status")).to_have_text("No sections match.")
    assert not page.faults


def test_the_first_paint_is_dark_and_its_menu_works_before_any_script_arrives(page, site):
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    page.route(
        re.compile(r"(bootstrap|pydata-sphinx-theme|tex-chtml|course)\.js"), lambda route: None
    )
    page.goto(site + ONE, wait_until="commit")
    page.locator("button.primary-toggle:visible").tap()
    expect(page.get_by_role("dialog").get_by_role("link", name="2. Notes")).to_be_in_viewport()
    assert page.locator("html").get_attribute("data-theme") == "dark"
    expect(page.locator("article .math").first).to_have_css("color", "rgba(0, 0, 0, 0)")


def test_a_laptop_wraps_long_code_and_scrolls_long_output(page, site):
    page.set_viewport_size({"width": 1200, "height": 800})
    visit(page, site + ONE)
    blocks = page.locator(".cell:has-text('a_very_long') pre")
    scrolls = blocks.evaluate_all("all => all.map(e => e.scrollWidth > e.clientWidth)")
    assert scrolls == [False, True]


def test_a_phone_enlarges_figures_scrolls_code_and_closes_its_drawer(page, site):
    page.set_viewport_size(PHONE)
    visit(page, site + ONE)
    page.locator("#figure-1 img").tap()
    assert page.locator("dialog.enlarged img").bounding_box()["width"] >= 640
    page.get_by_role("button", name="Close").tap()
    blocks = page.locator(".cell:has-text('a_very_long') pre")
    expect(blocks).to_have_count(2)
    for block in blocks.all():
        assert block.evaluate("e => e.scrollWidth > e.clientWidth && e.tabIndex == 0")
    for _ in range(2):
        page.locator("button.secondary-toggle").tap()
        page.get_by_role("dialog").get_by_role("link", name="Other uses").tap()
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.locator("h2", has_text="Other uses").last).to_be_in_viewport()
    assert not page.faults
