"""A progress bar that appears only on long work and leaves no trace in a notebook's outputs."""

import sys
from collections.abc import Iterable
from html import escape
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield `items`, with a bar in a notebook or terminal once a second has passed."""
    ipython = sys.modules.get("IPython")  # It is slow to import, and a notebook has done so.
    in_notebook = hasattr(ipython and ipython.get_ipython(), "kernel")
    where = {"file": _HtmlLine(), "ncols": 72} if in_notebook else {"disable": None}
    return tqdm(items, description, total, leave=False, delay=1, **where)


class _HtmlLine:
    """A file for tqdm that shows its last line as HTML, which chapters never store or compare."""

    encoding = "utf-8"
    handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        html = {"text/html": f"<pre>{escape(text.strip())}</pre>" if text.strip() else ""}
        if self.handle is not None:
            self.handle.update(html, raw=True)
        elif text.strip():
            self.handle = display(html, raw=True, display_id=True)
