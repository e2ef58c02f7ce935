"""Making a built page stand alone on paper, where nothing can be unfolded, dragged or run."""

import ast
import json
from html import escape
from itertools import product

from bs4 import Tag
from nbformat import NotebookNode

from coursekit import cells, markdown, python
from coursekit.site.render import code_block, fragment
from coursekit.solutions import ANSWER

SCREEN_ONLY = (
    "script, .headerlink, .chapter-links, .toctree-wrapper, course-exercise .notice, "
    "details.hide:has(> .cell_input)"
)
FRAMES = 4


def put_on_paper(article: Tag, notebook: NotebookNode) -> None:
    needed = needed_code(notebook)
    for cell in article.select("div.cell[data-cell]"):
        if code := needed.get(str(cell["data-cell"])):
            label = '<p class="label">Folded code, as far as the text needs it</p>'
            cell.append(fragment(f'<div class="set-up">{label}{code_block(code)}</div>'))
    for element in article.select(SCREEN_ONLY):
        element.decompose()
    for slider in article.select("course-slider"):
        slider.replace_with(fragment(_frames(slider)))
    for player in article.select("iframe, video, audio"):
        player.replace_with(fragment('<p class="notice">The site has something to play here.</p>'))
    for style in article.select("style"):  # One chapter's styles would reach the whole book.
        style.string = f"@scope {{ {style.string} }}"
    _answers_last(article)
    for details in article.select("details"):
        details["open"] = ""
    for formula in article.select(":is(h1, h2, h3, h4) .math"):  # A bookmark is plain text.
        formula.replace_with(markdown.without_tex(formula.text[2:-2]))


def needed_code(notebook: NotebookNode) -> dict[str, str]:
    """Return each folded cell's code, up to the last line that defines a name which is in print."""
    wanted: set[str] = set()
    found = {}
    for cell in reversed(notebook.cells):
        if cell.cell_type == "markdown":
            spans = markdown.to_html(cell.source)("code") if "`" in cell.source else []
            wanted |= {name for span in spans for name in python.names(span.text)[1]}
        elif cell.cell_type == "code" and not cells.checked_name(cell):
            code = cell.source
            if cells.is_folded(cell):
                body = python.parse(code).body
                ends = [s.end_lineno for s in body if python.names(ast.unparse(s))[0] & wanted]
                code = found[cell.id] = "\n".join(code.split("\n")[: ends[-1] if ends else 0])
            defined, needed = python.names(code)
            wanted = (wanted - defined) | needed
    return found


def _frames(slider: Tag) -> str:
    frames, controls = (json.loads(str(slider[f"data-{key}"])) for key in ("frames", "controls"))
    values = product(*([f"{c['name']} = {label}" for label in c["labels"]] for c in controls))
    labels = [", ".join(value).replace("_", " ") for value in values]
    chosen = json.loads(str(slider.get("data-paper", "[]")))
    if not chosen:  # Spread them evenly, and let the opening frame replace the nearest inner one.
        chosen = [round(step * (len(frames) - 1) / (FRAMES - 1)) for step in range(FRAMES)]
        opening = [frame["src"] for frame in frames].index(slider.find_all("img")[0]["src"])
        if opening not in chosen:
            chosen[min(range(1, FRAMES - 1), key=lambda n: abs(chosen[n] - opening))] = opening
    return '<div class="frames">{}</div>'.format(
        "".join(
            f'<div><p class="label">{escape(labels[n])}</p><img class="course-figure" '
            f'src="{escape(frames[n]["src"])}" alt="{escape(frames[n]["alt"])}"></div>'
            for n in sorted(set(chosen))
        )
    )


def _answers_last(article: Tag) -> None:
    """Move each answer to the end of the chapter, where it cannot be seen by accident."""
    answers = ""
    for fold in article.select("details:not(.hide):has(> summary)"):
        summary, heading = fold.summary, fold.find_previous(["h2", "h3"])
        if fold.find_parent("details") or not summary or not ANSWER.search(summary.text):
            continue
        number = answers.count('<div class="answer"') + 1
        title = "".join(map(str, heading.contents)) if heading else ""
        summary.decompose()
        answers += (
            f'<div class="answer" id="answer-{number}">'
            f'<p class="label">Answer {number}. {title}</p>{fold.decode_contents()}</div>'
        )
        line = (
            f'<p class="pointer"><a class="paged" href="#answer-{number}">Answer {number}</a></p>'
        )
        fold.replace_with(fragment(line))
    if answers:
        article.append(fragment(f'<section class="answers"><h2>Answers</h2>{answers}</section>'))
