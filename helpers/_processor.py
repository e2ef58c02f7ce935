"""Fitting linear algebra to the processor: its cores and its cache.

There are two ways to use several cores. BLAS, the library that multiplies matrices for NumPy and
SciPy, can divide one product among its threads. Or our own threads, the *workers*, can each take
a chunk of rows.
"""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, nullcontext
from functools import cache

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from helpers.progress import progress

# A second BLAS thread was measured to save time only when a matrix reaches both of these sizes.
MIN_COLUMNS_FOR_BLAS = 200
MIN_WORK_FOR_BLAS = 1e9  # multiplications
CHUNK_ROWS = 2048  # With sixty columns, these fill about 1 MB of cache.
# From this many rows, or this many multiplications, it pays to give each core its own chunks.
LONG, MIN_WORK_FOR_WORKERS = 10_000, 1e8
WIDE = 1000  # A short table with this many columns is better left to the threads of BLAS.
MOST_WORKERS = 4  # At the highest rank, each worker holds half a gigabyte.

_libraries = cache(lambda: ThreadpoolController().select(user_api="blas"))


def threads_for(columns: int, rows: int = 0) -> AbstractContextManager:
    """Return a context that uses only one thread if a matrix of this size is small.

    Without `rows`, or with fewer rows than columns, the matrix is taken to be square.
    Dividing a small matrix among threads costs more than it saves. The threads also keep their
    cores busy while they wait for more work, which slows whatever comes next.
    """
    work = max(rows, columns) * columns**2
    small = columns < MIN_COLUMNS_FOR_BLAS or work < MIN_WORK_FOR_BLAS
    return _libraries().limit(limits=1) if small else nullcontext()


def chunks(n: int) -> list[slice]:
    """Cut n rows into runs whose features stay in the cache.

    Unless one short run will do, their number is even, to suit two workers. It must not follow
    the number of cores, because then the rounding errors would too.
    """
    size = max(math.ceil(n / (2 * math.ceil(n / (2 * CHUNK_ROWS)))), CHUNK_ROWS // 4)
    return [slice(start, start + size) for start in range(0, n, size)]


def workers_for(rows: int, columns: int) -> int:
    """Return how many workers should share the work on a table of this size."""
    shared = rows >= LONG or (columns < WIDE and rows * columns**2 >= MIN_WORK_FOR_WORKERS)
    return min(cpu_count(), MOST_WORKERS) if shared else 1


def side_by_side(workers: int, job: Callable, *arguments: Iterable) -> Generator:
    """Do as `map` does, with this many calls running at a time."""
    if workers == 1:
        yield from map(job, *arguments)
        return
    with _libraries().limit(limits=1), ThreadPoolExecutor(workers) as pool:
        yield from pool.map(job, *arguments)


def add_up(
    terms: Callable[[slice], Sequence[np.ndarray]], n: int, workers: int
) -> list[np.ndarray]:
    """Add up each of the arrays that `terms` gives for a chunk, over all n rows."""
    parts = chunks(n)
    with closing(side_by_side(workers, terms, parts)) as running:  # Ctrl-C stops the workers.
        results = iter(progress(running, "Covariances", len(parts)) if n >= LONG else running)
        totals = [np.asarray(term, float) for term in next(results)]  # always in double precision
        for result in results:
            for total, term in zip(totals, result):
                total += term
    return totals
