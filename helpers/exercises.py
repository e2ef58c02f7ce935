"""Checks that tell a student what is wrong with an answer, and never stop "Run all"."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from typing import Any

import numpy as np


@contextmanager
def checking(name: str) -> Iterator[None]:
    """Run the checks in a ``with`` block and print one verdict on the exercise `name`.

    A starter raises `NotImplementedError`. A check is a call to `expect`, or an ``assert``
    with a message. While nbgrader marks the notebook, a failed check raises `CheckFailed`.

    Examples
    --------
    >>> def double(x):
    ...     return x + 2
    >>> with checking("double"):
    ...     expect(double(5), 10, "Multiply; do not add.")
    ✗ double: expected 10, but got 7. Multiply; do not add.
    """
    marking = "NBGRADER_EXECUTION" in os.environ
    try:
        # nbgrader gives no marks to a cell that prints a warning, even if the answer is right.
        with redirect_stderr(sys.stdout if marking else sys.stderr):
            yield
    except BaseException as error:
        if marking:  # It interrupts an answer that takes too long, too.
            raise CheckFailed(_verdict(name, error)) from None
        if not isinstance(error, Exception):
            raise
        print(_verdict(name, error))
    else:
        print(f"✓ {name}: correct.")


class CheckFailed(AssertionError):
    """What a failed check raises under nbgrader, so that it earns no marks."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]  # IPython would show the check's code, which may be hidden.


def _verdict(name: str, error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.name == name] or frames
    if isinstance(error, NotImplementedError):
        *_, (last, _) = traceback.walk_tb(error.__traceback__)
        lines = {line for _, _, line in last.f_code.co_lines() if line}
        if len(lines) > 2:  # more than the `def` and the `raise`
            return f"✗ {name}: your code ends at `raise NotImplementedError`. Replace that line."
        return f"○ {name}: not attempted yet."
    if isinstance(error, AssertionError) and str(error) and own[-1].name != name:
        return f"✗ {name}: {error}"
    is_hidden = own[-1].name != name and "NBGRADER_EXECUTION" in os.environ
    line = "" if is_hidden else f"\n  in the line: {own[-1].line}"
    return f"✗ {name}: {traceback.format_exception_only(error)[-1].strip()}{line}"


def expect(got: Any, want: Any, hint: str = "", *, tolerance: float = 1e-6) -> None:
    """Raise an `AssertionError` that says how `got` differs from `want`, followed by `hint`.

    Both are numbers, labels or arrays. Numbers may differ by `tolerance` times (1 + ``|want|``).
    """
    if got is None:
        raise AssertionError("the function returned None. Is a `return` missing?")
    got, want = np.asarray(got), np.asarray(want)
    if got.shape != want.shape:
        raise AssertionError(f"expected {_shape(want)}, but got {_shape(got)}. {hint}".strip())
    if got.dtype.kind in "biuf" and want.dtype.kind in "biuf":
        right = np.isclose(got, want, rtol=tolerance, atol=tolerance, equal_nan=True)
    else:
        right = got == want
    if not right.all():
        first = tuple(np.argwhere(~right)[0].tolist())
        place = f" at index {list(first)}" if first else ""
        wanted, found = (_brief(array[first]) for array in (want, got))
        raise AssertionError(f"expected {wanted}{place}, but got {found}. {hint}".strip())


def _shape(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single value"


def _brief(value: Any) -> str:
    if isinstance(value, str):  # Without its quotes, "1" would look like the number.
        return repr(str(value))
    return f"{value:.7g}" if isinstance(value, np.floating) else str(value)
