"""`CCA` and `KernelCCA` beside cca-zoo, and scikit-learn's `CCA` and `Nystroem`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from cca_zoo import linear, nonparametric
from skimage import data, transform
from sklearn import cross_decomposition
from sklearn.kernel_approximation import Nystroem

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


def nearly_dependent(n: int, width: int, gap: float = 1e-5) -> Pair:
    pair = table(n, width)
    for A in pair:
        A[:, -1] = A[:, 0] + gap * A[:, -1]
    return pair


def fading(n: int, width: int, orders: float) -> Pair:
    """Return tables whose directions span this many powers of ten in size."""
    turn = np.linalg.qr(table(width, width)[0])[0]
    X, Y = (A * np.logspace(0, -orders, width) @ turn for A in table(n, width))
    return X, Y


def nystroem(pair: Pair, gammas: tuple[float, ...], rank: int) -> float:
    """Return the first kernel canonical correlation, from landmarks chosen at random."""
    F, G = (
        Nystroem(gamma=gamma, n_components=rank, random_state=0).fit_transform(A)
        for A, gamma in zip(pair, gammas)
    )
    F -= F.mean(axis=0)
    G -= G.mean(axis=0)
    penalty = 1e-3 * (len(F) - 1) * np.eye(rank)
    Lx, Ly = (np.linalg.cholesky(A.T @ A + penalty) for A in (F, G))
    return float(np.linalg.norm(np.linalg.solve(Ly, np.linalg.solve(Lx, F.T @ G).T), 2))


def scaled(pair: Pair, model: KernelCCA) -> Pair:
    """Return the views as the model's kernel sees them, for a peer that is given its γ."""
    return pair[0] / model.scales_[0], pair[1] / model.scales_[1]


def nystroem_race(work: str, pair: Pair, rank: int = 100, goal: float | None = None) -> Row:
    """Race a peer that is told γ and its rank. The row says how far its answer falls short."""
    ours = partial(KernelCCA().fit, *pair)
    model = ours()
    theirs = partial(nystroem, scaled(pair, model), model.gamma_, rank)
    shortfall = model.correlations_[0] - theirs()
    peer = f"Nystroem({rank})" + (f", {shortfall:.3f} short" if shortfall > model.tol else "")

    def no_worse(model: KernelCCA, rho: float) -> bool:
        return model.correlations_[0] > rho - model.tol

    return race(f"Kernel CCA: {work}", ours, peer, theirs, no_worse, goal)


def agree(
    pair: Pair, tolerance: float, ours: Any, theirs: Any, their_pair: Pair | None = None
) -> bool:
    """Compare the Pearson correlations of the projections, which every package can give."""
    listed = not isinstance(theirs, cross_decomposition.CCA)
    given = their_pair or pair
    projections = ours.transform(*pair), theirs.transform(*([list(given)] if listed else given))
    r = [[np.corrcoef(a, b)[0, 1] for a, b in zip(f.T, g.T)] for f, g in projections]
    return np.allclose(r[0], r[1], rtol=0, atol=tolerance)


def kernel_race(work: str, pair: Pair, goal: float | None = None) -> Row:
    ours = partial(KernelCCA().fit, *pair)
    model = ours()
    peer = nonparametric.KCCA(kernel="rbf", gamma=list(model.gamma_), shrinkage=1e-3)
    theirs = partial(peer.fit, list(scaled(pair, model)))
    same = partial(agree, pair, 1e-3, their_pair=scaled(pair, model))
    return race(f"Kernel CCA: {work}", ours, "cca-zoo", theirs, same, goal)


def refused(pair: Pair, gamma: float) -> None:
    try:
        KernelCCA(gamma=gamma).fit(*pair)
    except ValueError:
        return
    raise AssertionError("This fit should need a rank above the limit.")


def rows() -> Iterator[Row]:
    for side in 64, 317:
        for name in "cat", "astronaut", "coffee", "rocket":
            yield nystroem_race(f"{name}, {side**2:,} pixel pairs", pixels(name, side), goal=2)
    yield nystroem_race("stars, 4,096 pixel pairs", pixels("hubble_deep_field", 64))
    stars = partial(KernelCCA().fit, *pixels("hubble_deep_field", 317))
    yield measure("Kernel CCA: stars, 100,489 pixel pairs", stars)
    for name in "cat", "astronaut":
        yield nystroem_race(f"{name}, 4,096 pixel pairs", pixels(name, 64), rank=40)
    # Each rank is the least multiple of 100 that is within tol.
    for width, rank in (2, 100), (5, 100), (10, 200), (50, 200):
        yield nystroem_race(f"20,000 × ({width}+{width})", table(20_000, width), rank)
    yield kernel_race("cat, 4,096 pixel pairs", pixels("cat", 64), 1000)
    yield kernel_race("coffee, 400 pixel pairs", pixels("coffee", 20))
    yield kernel_race("Multiple Features, full rank", load_multiple_features()[:2], 10)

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
    for name, pair in ("50+50", table(20_000)), ("2+2", table(20_000, 2)):
        hopeless = partial(refused, pair, 0.02 if name == "50+50" else 1000)
        yield measure(f"Kernel CCA: refusing 20,000 × ({name})", hopeless, most_seconds=3)

    for n, goal in (1000, 1), (120_000, 2), (1_000_000, 1):
        pair, work = table(n), f"CCA: {n:,} × (50+50)"
        ours, theirs = partial(CCA(5).fit, *pair), partial(linear.CCA(5).fit, list(pair))
        yield race(work, ours, "cca-zoo", theirs, partial(agree, pair, 1e-6), goal)
        if n == 120_000:
            theirs = partial(cross_decomposition.CCA(5).fit, *pair)
            yield race(work, ours, "scikit-learn", theirs, partial(agree, pair, 1e-3), 50)

    digits = load_mnist()[0].reshape(-1, 28, 28) / 255  # Blank borders make these views singular.
    left, right = digits[..., :14].reshape(-1, 392), digits[..., 14:].reshape(-1, 392)
    for name, pair, alpha in [
        ("20 × (6+6)", table(20, 6), 0),
        ("100 × (6+6), a repeated column", nearly_dependent(100, 6, 0), 0),
        ("100 × (6+6), nearly dependent", nearly_dependent(100, 6), 0),
        ("2,000 × (50+50), nearly dependent, ridge", nearly_dependent(2000, 50), 0.1),
        ("50,000 × (40+40), nearly dependent", nearly_dependent(50_000, 40), 0),
        ("2,000 × (100+100), directions of size 1 to 1e-10, ridge", fading(2000, 100, 10), 0.1),
        ("20 × (30+30), ridge", table(20, 30), 0.1),
        ("Multiple Features", load_multiple_features()[:2], 0),
        ("the halves of 70,000 digits", (left, right), 0),
        ("the halves of 2,000 digits, ridge", (left[:2000], right[:2000]), 0.01),
        ("1,000 × (2,000+2,000), ridge", table(1000, 2000), 0.1),
    ]:
        ours = partial(CCA(5, alpha).fit, *pair)
        theirs = partial(linear.RidgeCCA(5, shrinkage=alpha / (1 + alpha)).fit, list(pair))
        yield race(f"CCA: {name}", ours, "cca-zoo", theirs, partial(agree, pair, 1e-6), 1)
