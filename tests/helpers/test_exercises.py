import numpy as np
import pytest

from helpers.exercises import checking, expect


@pytest.mark.parametrize(
    ("got", "want", "verdict"),
    [
        ([1, 2 + 1e-9], [1, 2], "✓ f: correct."),
        (None, 1, "Is a `return` missing?"),
        ([[1], [2]], [1, 2], "expected an array of shape (2,), but got an array of shape (2, 1)"),
        ([1, 3], [1, 2], "expected 2 at index [1], but got 3. Hint."),
        (np.nan, 1.5, "expected 1.5, but got nan"),
        (["a"], ["b"], "expected 'b' at index [0], but got 'a'"),
        ("1", 1, "✗ f: expected 1, but got '1'"),
    ],
)
def test_the_verdict_says_what_is_wrong(capsys, got, want, verdict):
    with checking("f"):
        expect(got, want, "Hint.")
    assert verdict in capsys.readouterr().out


def test_a_student_s_own_assert_and_unfinished_code_are_named(capsys):
    def f():
        assert 1 + 1 == 3

    def g():
        """A starter."""
        raise NotImplementedError

    def h():
        print(end="")
        raise NotImplementedError

    for function in (f, g, h):
        with checking(function.__name__):
            function()
    own, blank, unfinished = capsys.readouterr().out.replace("\n  ", " ").splitlines()
    assert own.endswith("in the line: assert 1 + 1 == 3") and blank.startswith("○ g")
    assert unfinished.startswith("✗ h: your code ends at `raise NotImplementedError`")


def test_an_error_is_reported_at_the_student_s_own_line(capsys):
    def f():
        return np.linalg.inv([1, 2])

    with checking("f"):
        f()
    assert "in the line: return np.linalg.inv([1, 2])" in capsys.readouterr().out
