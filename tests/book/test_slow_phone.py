import re


def test_formulas_that_wait_to_be_typeset_do_not_widen_the_page(page, site):
    page.set_viewport_size({"width": 375, "height": 740})
    page.route(re.compile(r"tex-chtml\.js"), lambda route: route.abort())
    page.goto(site + "book/kernels/regression.html")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
