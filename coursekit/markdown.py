"""Markdown as JupyterLab reads it. Nothing else in the course parses Markdown.

`to_html` says how a text looks. `pieces` says where its links, folds and so on stand, so that
`edit` can change those and leave every other character as its author typed it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from html import escape
from html.entities import html5
from html.parser import HTMLParser
from itertools import accumulate
from typing import Any

from bs4 import BeautifulSoup, Tag
from bs4.builder import HTMLTreeBuilder
from markdown_it import MarkdownIt, rules_inline
from markdown_it.token import Token
from mdit_py_plugins import colon_fence, deflist, footnote, front_matter, myst_blocks, myst_role
from mdit_py_plugins.tasklists import tasklists_plugin

HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
MYST = ("colon_fence", "myst_role", "myst_target")

# JupyterLab takes the maths out before it reads the Markdown, so that a | in a table's formula or
# a minus at the start of a line means nothing. We do the same, and put a stand-in in its place.
_ANY = r"(?:(?!<!--|</?(?:details|summary)\b)[^\0])"
_IN_PARAGRAPH = rf"(?:(?!\n[ \t]*\n){_ANY})"
MATHS = re.compile(
    rf"""(?P<ticks>`+)(?!`)(?:(?!\n[ \t]*\n).)+?(?<!`)(?P=ticks)(?!`) | <!--.*?--> | \\\\?\$
    | \$\$(?P<display>{_ANY}+?)\$\$ | \\\\\[(?P<bracketed>{_IN_PARAGRAPH}+?)\\\\\]
    | (?P<environment>\\begin\{{(?P<name>[a-z]+\*?)\}}{_ANY}*?\\end\{{(?P=name)\}})
    | \$(?!\d[^$]*\$\d)  # "$5 and $6" are prices
      (?P<inline>(?:\\text\{{[^{{}}]*\}}|\\.|(?![$\\]){_IN_PARAGRAPH})++)\$
    | \\\\\((?P<parenthesised>{_IN_PARAGRAPH}+?)\\\\\) | (?P<reference>\\(?:eq)?ref\{{[^{{}}]*\}})
    """,
    re.VERBOSE | re.DOTALL,
)
DISPLAYED, INLINE = (
    ("display", "bracketed", "environment"),
    ("inline", "parenthesised", "reference"),
)
PRIVATE_USE = 0x100000  # Formula i stands in as this character plus i, repeated to its length.
STAND_IN = re.compile(r"(([\U00100000-\U0010fffd])\2*)")
NOT_A_TAG = re.compile(r"<(?=!\[|\?)")  # Python's HTML parser would stop at these, or skip text.


@dataclass
class Piece:
    """A link, image, heading, fence, fold or comment, at `start:end` of its text."""

    kind: str
    start: int
    end: int
    inner: tuple[int, int] = (0, 0)  # a link's label, or what lies between an element's tags
    text: str = ""  # a heading's title, a fold's summary, a fence's code or an image's alt text
    address: str = ""  # where a link or image leads, or a fence's language
    level: int = 0
    attributes: dict[str, Any] = field(default_factory=dict)


Change = tuple[int, int, str]


def to_html(source: str, *, myst: bool = False) -> BeautifulSoup:
    """Return the text's HTML. A block that only MyST can show is a `<pre data-myst>`."""
    masked, formulas = _mask_maths(source)
    lines, parser, state = masked.split("\n"), _parser(myst), dict[str, Any]()
    tokens: list[Token] = []
    for block in _blocks(parser.parse(masked, state)):
        kinds = {part.type for token in block for part in [token, *(token.children or [])]}
        if kinds & {"myst_line_comment", "front_matter"}:
            continue
        if block[0].map and (kinds & set(MYST) or block[0].info.startswith("{")):
            text = escape("\n".join(lines[slice(*block[0].map)]))
            block = [Token("html_block", "", 0, content=f"<pre data-myst>{text}</pre>")]
        tokens += block
    html = parser.renderer.render(tokens, parser.options, state)
    soup = BeautifulSoup(NOT_A_TAG.sub("&lt;", html), "html.parser")
    for tag in soup.find_all(["script", "style"]):
        tag.decompose()
    for tag in soup.find_all():
        for name in {"href", "src", "alt", "title"} & set(tag.attrs):
            tag[name] = _unmask(str(tag[name]), formulas)
    for string in soup.find_all(string=re.compile(r"\\\$|" + STAND_IN.pattern)):
        _put_maths_back(string, str(string), formulas)
    return soup


def line_to_html(source: str) -> str:
    """Return the HTML of one line of Markdown, with no paragraph around it."""
    return to_html(f"# {' '.join(source.split())}").find_all("h1")[0].decode_contents()


def mark_maths(soup: Tag) -> None:
    """Mark the formulas in HTML that a cell displayed, where JupyterLab would typeset them."""
    for string in soup.find_all(string=re.compile(r"\$|\\begin")):
        if not string.find_parent(["script", "style", "svg", "textarea"]):
            _put_maths_back(string, *_mask_maths(str(string)))


def text_of(element: Tag, maths: Callable[[str], str] = str) -> str:
    """Return an element's text, with `maths` applied to the source of each formula."""
    text = ""
    for string in element.find_all(string=True):
        source = string.parent and string.parent.get("data-source")
        text += maths(str(source)) if source else string.text
    return " ".join(text.split())


def without_tex(formula: str) -> str:
    r"""Return a formula as plain text, for places that cannot typeset: `$\gamma$` gives γ."""
    formula = re.sub(r"\\(begin|end|label|tag)\{[^}]*\}|\\[,;:!\\ ]|&", " ", formula)
    words = {"log": "log ", "exp": "exp", "max": "max", "min": "min", "to": "→", "top": "T"}
    formula = re.sub(
        r"\\([a-zA-Z]+)", lambda m: words.get(m[1], html5.get(f"{m[1]};", "")), formula
    )
    return " ".join(re.sub(r"[${}\\]", "", formula).split())


def anchor(title: str) -> str:
    """Return a heading's anchor as JupyterLab makes it."""
    return title.replace(" ", "-")


@cache
def pieces(source: str, *, myst: bool = False) -> list[Piece]:
    """Return the text's pieces, in order. HTML's <a>, <img> and <h2> count as Markdown's do."""
    masked, formulas = _mask_maths(source)
    state: dict[str, Any] = {}
    tokens = _parser(myst).parse(masked, state)
    starts = [0, *accumulate(len(line) + 1 for line in masked.split("\n"))]
    found, html, cursor = [], [], 0

    def lines(numbers: list[int]) -> tuple[int, int]:
        return starts[numbers[0]], min(starts[numbers[1]] - 1, len(source))

    for token in (token for token in tokens if token.map):
        start, end = lines(token.map or [])
        if token.type == "heading_open":
            found.append(Piece("heading", start, end, level=int(token.tag[1])))
        elif token.type in ("fence", "colon_fence"):
            found.append(Piece("fence", start, end, text=token.content, address=token.info.strip()))
        elif token.type in ("myst_line_comment", "front_matter"):
            found.append(Piece("comment", start, end))
        elif token.type == "html_block":
            html.append((start, end))
        elif token.type == "inline":
            # A footnote's text comes last, wherever it stands. A table's cells share their line.
            offsets = _offsets(token.content, masked, cursor if start < cursor <= end else start)
            cursor = offsets[-1]
            for child in (child for child in token.children or [] if "span" in child.meta):
                first, label_end, last = child.meta["span"]
                start, end = offsets[first], offsets[last - 1] + 1
                if child.type == "html_inline":
                    html.append((start, end))
                    continue
                kind, key = ("image", "src") if child.type == "image" else ("link", "href")
                inner = start + 1 + (kind == "image"), offsets[label_end]
                address, title = _unmask(str(child.attrs[key]), formulas), child.attrs.get("title")
                found.append(Piece(kind, start, end, inner, child.content, address))
                found[-1].attributes = {"title": title}
    used = {piece.address for piece in found}
    for definition in [*state.get("references", {}).values(), *state.get("duplicate_refs", [])]:
        if definition["href"] not in used - {"#", ""}:  # as in "[//]: # (a comment)"
            found.append(Piece("comment", *lines(definition["map"])))
    found += _Elements(masked, html).found
    for piece in found:
        if piece.kind == "heading":
            piece.text = text_of(to_html(source[piece.start : piece.end].lstrip()))
    return sorted(found, key=lambda piece: (piece.start, -piece.end))


def edit(source: str, changes: Iterable[Change]) -> str:
    """Replace each `start:end` with its text. A change that lies inside another is lost in it."""
    result, done = "", 0
    for start, end, text in sorted(changes, key=lambda change: (change[0], -change[1])):
        if start >= done:
            result, done = result + source[done:start] + text, end
    return result + source[done:]


def redirect(link: Piece, address: str | None) -> list[Change]:
    """Return the changes that send a link or image to `address` or, for None, leave its label."""
    head, tail = (link.start, link.inner[0]), (link.inner[1], link.end)
    if address is None:
        return [(*head, ""), (*tail, "")]
    if tag := link.attributes.get("<"):
        given = link.attributes | {"href" if tag == "a" else "src": address}
        pairs = (f' {key}="{escape(value or "")}"' for key, value in given.items() if key != "<")
        return [(*head, f"<{tag}{''.join(pairs)}>")]
    title = f' "{escape(link.attributes["title"])}"' if link.attributes["title"] else ""
    address = re.sub(r"[\\<>]", r"\\\g<0>", address)
    return [
        (
            *tail,
            f"](<{address}>{title})" if re.search(r"[\s()]", address) else f"]({address}{title})",
        )
    ]


def literal(text: str) -> str:
    """Return Markdown that shows `text` as it is, apart from its formulas."""
    masked, formulas = _mask_maths(text)
    return _unmask(re.sub(r"[\\`*_\[\]<>|~&#]", r"\\\g<0>", masked), formulas)


@cache
def _parser(myst: bool) -> MarkdownIt:
    parser = MarkdownIt("gfm-like").use(tasklists_plugin)
    if myst:
        parser.use(colon_fence.colon_fence_plugin).use(deflist.deflist_plugin)
        parser.use(footnote.footnote_plugin).use(front_matter.front_matter_plugin)
        parser.use(myst_blocks.myst_block_plugin).use(myst_role.myst_role_plugin)
    parser.linkify.set({"fuzzy_link": False})  # type: ignore[union-attr]
    parser.normalizeLink = str  # type: ignore[method-assign,assignment]
    parser.validateLink = lambda url: not url.lower().startswith("javascript:")  # type: ignore[method-assign]
    for name in ("link", "image", "html_inline"):
        parser.inline.ruler.at(name, _noting_its_span(getattr(rules_inline, name)))
    return parser


def _noting_its_span(rule: Callable[[Any, bool], bool]) -> Callable[[Any, bool], bool]:
    """markdown-it notes the lines of a block, but not where an inline token begins and ends."""

    def noting(state: Any, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if matched and not silent:
            token = next(token for token in state.tokens[count:] if token.type != "text")
            label_end = start
            if token.type != "html_inline":
                label_end = state.md.helpers.parseLinkLabel(state, state.src.index("[", start))
            token.meta["span"] = start, label_end, state.pos
        return matched

    return noting


def _blocks(tokens: list[Token]) -> Iterator[list[Token]]:
    """Group the tokens by the outermost block that they belong to."""
    block, depth = [], 0
    for token in tokens:
        block.append(token)
        if not (depth := depth + token.nesting):
            yield block
            block = []


def _offsets(content: str, source: str, position: int) -> list[int]:
    """Find each character of a block's content in the source, which also has its > and - marks."""
    offsets = []
    for character in content:
        found = -1 if character.isspace() else source.find(character, position)
        offsets.append(max(found, position))
        position = max(found + 1, position)
    return [*offsets, position]


def _mask_maths(source: str) -> tuple[str, list[re.Match[str]]]:
    lines = source.split("\n")
    if "```" in source or "~~~" in source:
        for token in _parser(False).parse(source):
            for number in range(*token.map) if token.type == "fence" and token.map else []:
                lines[number] = "\0" * len(lines[number])
    formulas = [m for m in MATHS.finditer("\n".join(lines)) if m.lastgroup in DISPLAYED + INLINE]
    changes = [(*m.span(), chr(PRIVATE_USE + i) * len(m[0])) for i, m in enumerate(formulas)]
    return edit(source, changes), formulas


def _unmask(text: str, formulas: list[re.Match[str]]) -> str:
    return STAND_IN.sub(lambda stand_in: formulas[ord(stand_in[2]) - PRIVATE_USE][0], text)


def _put_maths_back(string: Any, masked: str, formulas: list[re.Match[str]]) -> None:
    def marked(stand_in: re.Match[str]) -> str:
        formula = formulas[ord(stand_in[2]) - PRIVATE_USE]
        tex = formula[formula.lastgroup or 0]
        if formula.string[: formula.start()].rpartition("\n")[2].lstrip().startswith(">"):
            tex = re.sub(r"\n[ >]*", "\n", tex)  # It stands in a quotation.
        kind, tex = (
            (" display", rf"\[{tex}\]") if formula.lastgroup in DISPLAYED else ("", rf"\({tex}\)")
        )
        return f'<span class="math{kind}" data-source="{escape(formula[0])}">{escape(tex)}</span>'

    if string.PREFIX or string.find_parent(["code", "pre"]):  # A comment has a prefix.
        string.replace_with(type(string)(_unmask(masked, formulas)))
    else:
        html = STAND_IN.sub(marked, escape(masked.replace(r"\$", "$")))
        string.replace_with(BeautifulSoup(html, "html.parser"))


class _Elements(HTMLParser):
    """The pieces in a text's HTML. An element left open ends with the text, as in JupyterLab."""

    def __init__(self, source: str, spans: list[tuple[int, int]]) -> None:
        super().__init__()
        kept = [(start, end, source[start:end]) for start, end in spans]
        self.source = NOT_A_TAG.sub(" ", edit(source.replace("<", " "), kept))
        self.starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
        self.found: list[Piece] = []
        self.open: list[Piece] = []
        self.feed(self.source + "-->")

    def here(self) -> int:
        return self.starts[self.getpos()[0] - 1] + self.getpos()[1]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given, end = dict(attrs), self.here() + len(self.get_starttag_text() or "")
        address = given.get("href" if tag == "a" else "src") or ""
        kind = ("link" if tag == "a" else "image") if address else tag
        kind = "heading" if tag in HEADINGS else "fold" if tag == "details" else kind
        style = (given.get("style") or "").replace(" ", "")
        if tag in ("script", "style") or "hidden" in given or "display:none" in style:
            kind = "comment"
        piece = Piece(kind, self.here(), end, (end, end), given.get("alt") or "", address)
        piece.level, piece.attributes = int(tag[1]) if tag in HEADINGS else 0, given | {"<": tag}
        self.found.append(piece)
        if tag not in (HTMLTreeBuilder.DEFAULT_EMPTY_ELEMENT_TAGS or ()):
            piece.end, piece.inner = len(self.source), (end, len(self.source))
            self.open.append(piece)

    def handle_endtag(self, tag: str) -> None:
        end = self.source.find(">", self.here()) + 1 or len(self.source)
        if tag == "details" and all(piece.kind != "fold" for piece in self.open):
            self.found.append(Piece("fold's end", self.here(), end))  # It began in another cell.
        while any(piece.attributes["<"] == tag for piece in self.open):
            piece = self.open.pop()
            piece.end, piece.inner = self.here(), (piece.inner[0], self.here())
            if piece.attributes["<"] == tag:
                piece.end = end
                if tag == "summary" and self.open and self.open[-1].kind == "fold":
                    self.open[-1].text = text_of(
                        BeautifulSoup(self.source[slice(*piece.inner)], "html.parser")
                    )
                return

    def handle_comment(self, data: str) -> None:
        end = min(self.here() + len(f"<!--{data}-->"), len(self.source))
        self.found.append(Piece("comment", self.here(), end, text=data.strip()))
