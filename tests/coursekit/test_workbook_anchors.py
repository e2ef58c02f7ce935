"""JupyterLab does not decode a link's anchor, so a link into a chapter may need a cell's id."""

import pytest

from coursekit.project import read_text


@pytest.mark.parametrize(
    ("title", "fragment"),
    [
        ("units", "Pitfall:-units"),
        ("three defaults for γ", "cell-id=c3"),
        ('a "kernel" (or not)', "cell-id=c3"),
    ],
)
def test_a_link_into_a_chapter_needs_no_decoding(course, title, fragment):
    course.write("md:## Other", f"md:## Pitfall: {title}")
    course.put("book/part/list.md", "# List\n\n```{course-pitfalls}\n```\n")
    course.list("one", "list")
    course.run("start", "work")
    assert f"(one.ipynb#{fragment})" in read_text(course.root / "work/part/list.md")
