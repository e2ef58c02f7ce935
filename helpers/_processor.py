"""Fitting linear algebra to the processor: its cores and its cache."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(lambda: ThreadpoolController().select(user_api="blas"))


def threads_for(columns: int, rows: int = 0) -> AbstractContextManager:
    """Keep small matrices, square unless they have more `rows`, on one thread.

    Sharing them out costs more than it saves, and the idle threads then spin, taking a core
    from whatever comes next.
    """
    small = columns < 200 or max(rows, columns) * columns**2 < 1e9
    return _libraries().limit(limits=1) if small else nullcontext()


def chunks(n: int) -> list[slice]:
    """Cut n rows into runs whose features stay in the cache."""
    return [slice(start, start + 1024) for start in range(0, n, 1024)]
