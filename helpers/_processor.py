"""Fitting linear algebra to the processor: its cores and its cache."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(lambda: ThreadpoolController().select(user_api="blas"))


def threads_for(size: int) -> AbstractContextManager:
    """Keep small matrices on one thread.

    Sharing them out costs more than it saves, and the idle threads then spin, taking a core
    from whatever comes next.
    """
    return _libraries().limit(limits=1) if size < 1000 else nullcontext()


def chunks(n: int) -> list[slice]:
    """Cut n rows into runs whose features stay in the cache."""
    return [slice(start, start + 1024) for start in range(0, n, 1024)]
