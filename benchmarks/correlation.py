"""`CCA` and `KernelCCA` beside cca-zoo and scikit-learn."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from cca_zoo import linear, nonparametric
from skimage import data, transform
from sklearn import cross_decomposition

from benchmarks.harness import Row, measure, race
from helpers.correlation import CCA, KernelCCA
from helpers.datasets import load_mnist, load_multiple_features

Pair = tuple[np.ndarray, np.ndarray]


def pixels(name: str, side: int, angle: float = 45) -> Pair:
    image = transform.resize(getattr(data, name)(), (side, side))
    return image.reshape(-1, 3), transform.rotate(image, angle).reshape(-1, 3)


def table(n: int, width: int = 50) -> Pair:
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(n, 5)) * [1, 0.5, 0.3, 0.2, 0.1]
    X, Y = (shared @ rng.normal(size=(5, width)) + rng.normal(size=(n, width)) for _ in range(2))
    return X, Y


def agree(pair: Pair, tolerance: float, ours: Any, theirs: Any) -> bool:
    """Compare the Pearson correlations of the projections, which every package can give."""
    listed = not isinstance(theirs, cross_decomposition.CCA)
    projections = ours.transform(*pair), theirs.transform(*([list(pair)] if listed else pair))
    r = [[np.corrcoef(a, b)[0, 1] for a, b in zip(f.T, g.T)] for f, g in projections]
    return np.allclose(r[0], r[1], rtol=0, atol=tolerance)


def kernel_race(work: str, pair: Pair, goal: float | None = None) -> Row:
    ours = partial(KernelCCA().fit, *pair)
    peer = nonparametric.KCCA(kernel="rbf", gamma=list(ours().gamma_), shrinkage=1e-3)
    theirs = partial(peer.fit, list(pair))
    return race(f"Kernel CCA: {work}", ours, "cca-zoo", theirs, partial(agree, pair, 1e-3), goal)


def rows() -> Iterator[Row]:
    for name in "cat", "astronaut", "rocket":
        yield kernel_race(f"{name}, 4,096 pixel pairs", pixels(name, 64), 1000)
    yield kernel_race("coffee, 400 pixel pairs", pixels("coffee", 20))
    yield kernel_race("Multiple Features, full rank", load_multiple_features()[:2], 5)

    sweep = [pixels("cat", 64, angle) for angle in range(-60, 60, 5)]
    yield measure(
        "Kernel CCA: 24 angles", lambda: [KernelCCA().fit(*p) for p in sweep], most_seconds=0.5
    )
    X, Y = pixels("cat", 1000)
    tenth = measure("Kernel CCA: 100,000 pixel pairs", partial(KernelCCA().fit, X[::10], Y[::10]))
    yield tenth
    yield measure(
        "Kernel CCA: a million pixel pairs",
        partial(KernelCCA().fit, X, Y),
        most_seconds=12 * tenth.seconds,
        most_megabytes=1000,
    )

    for n, goal in (1000, None), (100_000, 2), (1_000_000, None):
        pair, work = table(n), f"CCA: {n:,} × (50+50)"
        ours, theirs = partial(CCA(5).fit, *pair), partial(linear.CCA(5).fit, list(pair))
        yield race(work, ours, "cca-zoo", theirs, partial(agree, pair, 1e-6), goal)
        if goal:
            theirs = partial(cross_decomposition.CCA(5).fit, *pair)
            yield race(work, ours, "scikit-learn", theirs, partial(agree, pair, 1e-3), 50)

    digits = load_mnist()[0].reshape(-1, 28, 28) / 255  # Blank borders make these views singular.
    left, right = digits[..., :14].reshape(-1, 392), digits[..., 14:].reshape(-1, 392)
    for name, pair, alpha in [
        ("Multiple Features", load_multiple_features()[:2], 0),
        ("the halves of 70,000 digits", (left, right), 0),
        ("the halves of 2,000 digits, ridge", (left[:2000], right[:2000]), 0.01),
        ("1,000 × (2,000+2,000), ridge", table(1000, 2000), 0.1),
    ]:
        ours = partial(CCA(5, alpha).fit, *pair)
        theirs = partial(linear.RidgeCCA(5, shrinkage=alpha / (1 + alpha)).fit, list(pair))
        yield race(f"CCA: {name}", ours, "cca-zoo", theirs, partial(agree, pair, 1e-6))
