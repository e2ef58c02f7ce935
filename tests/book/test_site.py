import gzip
import json
from functools import cache
from urllib.parse import unquote, urljoin

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from coursekit.cells import exercises
from coursekit.project import read_text
from coursekit.site.live import prelude
from tests import ROOT, wait_until
from tests.book import BOOK, address
from tests.browsing import needs_live_exercises, visit

SITE = ROOT / "_build" / "html"
PAGES = [address(page) for page in BOOK.pages]
OPEN_ALL = "all('article details').forEach(d => d.open = true), noteScrolling()"
# What a phone would show wrongly: raw TeX, failed maths, tiny text or a page that is too wide.
FLAWS = r"""(() => {
    const prose = document.querySelector("article").cloneNode(true);
    all("pre, code, script, mjx-container", prose).forEach(e => e.remove());
    const hasText = e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim());
    const isTiny = e => hasText(e) && e.offsetWidth
        && parseFloat(getComputedStyle(e).fontSize) < 11;
    const isWide = e => e.scrollWidth > e.clientWidth + 1;
    return [
        ...prose.textContent.match(/.{0,20}(\$|\\[a-zA-Z(\[]).{0,20}/g) ?? [],
        ...[
            ...all("mjx-merror, mjx-mtext[style*='red'], .math:not(:has(mjx-container))"),
            ...all("course-slider:not(:has(input))"),
            ...all("body *:not(mjx-container *)").filter(isTiny),
            ...all("html, .bd-article-container").filter(isWide),
        ].map(e => e.outerHTML.slice(0, 150)),
    ];
})()"""
# Serious and critical faults. A rule's impact is fixed, so the lesser rules need not run.
AXE = """async () => {
    const lesser = axe._audit.rules.filter(rule => ["minor", "moderate"].includes(rule.impact));
    const rules = Object.fromEntries(lesser.map(rule => [rule.id, {enabled: false}]));
    const {violations} = await axe.run({rules, resultTypes: ["violations"], selectors: false});
    return violations.flatMap(fault => fault.nodes.slice(0, 2)
        .map(n => [fault.id, n.html.slice(0, 150), n.failureSummary]));
}"""
SETTLED = "document.getAnimations().filter(a => a instanceof CSSTransition).length == 0"


@cache
def soup(name):
    return BeautifulSoup(read_text(SITE / name), "html.parser")


@cache
def anchors(name):
    return {tag["id"] for tag in soup(name)(id=True)}


@cache
def weight(file):
    return len(gzip.compress(file.read_bytes(), 6))


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_light_whole_and_accessible_on_a_phone_and_in_the_dark(page, site, axe, name):
    asked = set()
    page.on("request", lambda request: asked.add(request.url.partition("?")[0]))
    page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    visit(page, site + name)
    page.wait_for_load_state("networkidle")
    files = [SITE / unquote(url.removeprefix(site)) for url in asked if url.startswith(site)]
    assert SITE / name in files
    assert sum(map(weight, files)) < 1_000_000

    page.evaluate(axe)
    page.evaluate("all('img').forEach(image => image.loading = 'eager')")
    page.wait_for_function("all('img').every(image => image.complete && image.naturalWidth)")
    for theme, width in [("dark", 1280), ("light", 375)]:
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=theme)
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        page.evaluate(OPEN_ALL)
        page.wait_for_function(SETTLED)
        assert not page.evaluate(AXE)
    assert not page.evaluate(FLAWS) and not page.faults


def test_these_checks_see_planted_faults(page, site, axe):
    faults = """<p style="color: #eee">faint</p> <p style="font-size: 9px">tiny</p>
        <p>raw $x$</p> <img src="lost.png" onerror="lost()">"""
    visit(page, site + "book/svm/index.html")
    with page.expect_event("pageerror"):
        page.locator("article").evaluate("(article, html) => article.innerHTML += html", faults)
    page.evaluate(axe)
    assert {rule for rule, *_ in page.evaluate(AXE)} == {"color-contrast", "image-alt"}
    raw, tiny = page.evaluate(FLAWS)
    assert "$x$" in raw and "tiny" in tiny
    assert sorted(fault.partition(":")[0] for fault in page.faults) == ["404", "script"]


def test_firefox_reports_a_script_s_error(firefox, site):
    firefox.visit(site + "book/svm/index.html")
    firefox.run("document.body.setAttribute('onclick', 'lost()'), document.body.click()")
    wait_until(lambda: firefox.run("true") and firefox.errors)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_in_firefox(firefox, site, name):
    firefox.visit(site + name)
    firefox.run(OPEN_ALL)
    assert not firefox.run(FLAWS) and not firefox.errors


@pytest.mark.parametrize("name", PAGES)
def test_links_and_anchors_lead_somewhere_and_images_are_described(site, name):
    for link in soup(name).select("a[href]"):
        if not link["href"].startswith("https://"):
            file, _, anchor = unquote(urljoin(name, link["href"])).partition("#")
            assert (SITE / file).is_file(), link
            assert not anchor or anchor in anchors(file), link
    for image in soup(name).select("article img"):
        assert len(image["alt"].split()) >= 5, image["alt"]


def test_every_exercise_in_the_page_accepts_its_solution_and_rejects_its_mistakes(page, site):
    needs_live_exercises()
    visit(page, site + "index.html")
    page.wait_for_function("typeof startPython == 'function'")
    page.evaluate("startPython()")  # One Python serves them all; each page's jobs go through it.
    run = "task => new Promise(done => { job = {waiting() {}, done}; worker.postMessage(task) })"
    for path in BOOK.chapters:
        jobs = soup(address(path)).select("course-exercise[data-job]")
        jobs = {job["name"]: job for job in (json.loads(tag["data-job"]) for tag in jobs)}
        for exercise in exercises(BOOK.shown(path)):
            assert (exercise.name in jobs) == (prelude(BOOK.shown(path), exercise) is not None)
            for answer in [exercise.solution, *exercise.mistakes] if exercise.name in jobs else []:
                result = page.evaluate(run, jobs[exercise.name] | {"answer": answer})
                assert result["solved"] == (answer is exercise.solution), result["verdict"]
                assert "NameError" not in result["verdict"]
    assert not page.faults
