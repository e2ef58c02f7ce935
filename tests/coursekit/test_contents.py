"""Dropping or releasing a chapter is one line, and any title or file name survives."""

from urllib.parse import unquote

import pytest

TOC = """format: jb-book
root: index
chapters:
  - file: book/part/index
    sections:
      - file: book/part/one
      {}- file: book/part/two
  - file: book/late/index
    sections:
      {}- file: book/late/three
"""
FRONT = """# Front

```{course-gallery}
```

### [Late](book/late/index.md)

```{course-gallery} late
```

```{course-map}
```

```{course-routes}
finish: three
```
"""


@pytest.fixture
def parts(course):
    course.put("index.md", FRONT)
    course.put("book/part/index.md", "# Early")
    course.put("book/late/index.md", "# Late")
    course.write("md:**Before you start:** [two](two.ipynb) and [three](../late/three.ipynb).")
    course.write("md:**Before you start:** [one](one.ipynb).", name="two", title="# Two")
    three = course.write(
        "md:**Before you start:** [it](../part/two.ipynb).", name="three", title="# Three"
    )
    three.rename(course.root / "book/late/three.ipynb")
    return course


def test_parts_cards_routes_and_arcs_follow_the_contents(parts):
    parts.put("_toc.yml", TOC.format("", ""))
    parts.run("build")
    front = parts.soup("index")
    assert front.select_one("td + td").text == "1. One, 2. Two, 3. Three"
    assert [note.text for note in front.select(".course-map small")] == [
        "a place to start",
        "builds on 1",
        "builds on 2",
    ]

    parts.put("_toc.yml", TOC.format("# ", "# "))
    (parts.root / "book/late/three.ipynb").unlink()  # A later week need not even be there.
    parts.run("check")
    parts.run("build")
    front = parts.soup("index")
    assert len(front.select(".gallery li")) == 1 and not front.select("table, path")
    assert "Late" not in parts.page("index") and not (parts.root / "_build/html/book/late").exists()
    assert "two and three." in parts.soup().text and not parts.soup().select("p a")


def test_a_glob_and_awkward_titles_and_names(course):
    title = r'2*3*4 `a[0]` <b ] "c" $\gamma$'
    course.write(f"md:## Pitfall: {title}", name="c# notes", title=f"# {title}")
    course.write("md:## A\n\n## B", name="week_2-lab", title="No title here.")
    course.put("_toc.yml", "format: jb-book\nroot: index\nchapters:\n- glob: book/part/*")
    course.put(
        "_config.yml",
        (course.root / "_config.yml").read_text().replace('author: ""', "author: The lecturers"),
    )
    course.put(
        "index.md",
        "# Front\n"
        + "".join(f"```{{course-{name}}}\n```\n" for name in ("gallery", "map", "pitfalls")),
    )
    course.run("check")
    course.run("build")
    front, shown = course.soup("index"), r'234 a[0] <b ] "c" \(\gamma\)'
    assert [a.text for a in front.select(".gallery a")] == [f"1. {shown}", "2. Week 2 lab"]
    for overview in (".course-map", ".course-pitfalls"):
        link = front.select_one(f"{overview} li a")
        file, _, anchor = link["href"].partition("#")
        assert link.text == shown and unquote(file) == "book/part/c# notes.html"
        assert bool(anchor) == (overview == ".course-pitfalls")
        assert not anchor or course.soup("book/part/c# notes").find(id=unquote(anchor))
    assert "γ &#8212;" in course.page("book/part/c# notes") and "The lecturers" in course.page(
        "index"
    )
