"""`EdgeLearner` beside faiss and `KNeighborsClassifier`, and its memory on a full-size photo."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import faiss
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist
from skimage import data
from skimage.color import rgb2gray
from skimage.transform import resize
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.harness import Row, measure, race
from helpers.edges import EdgeLearner, edge_map


def middle(image: np.ndarray, side: int = 50) -> np.ndarray:
    top, left = (np.array(image.shape) - side) // 2
    mask = np.zeros(image.shape, dtype=bool)
    mask[top : top + side, left : left + side] = True
    return mask


def by_faiss(known: np.ndarray, labels: np.ndarray, asked: np.ndarray) -> np.ndarray:
    index = faiss.IndexFlatL2(known.shape[1])
    index.add(known)
    return labels[index.search(asked, 1)[1][:, 0]]


def by_scikit_learn(known: np.ndarray, labels: np.ndarray, asked: np.ndarray) -> np.ndarray:
    return KNeighborsClassifier(1, n_jobs=-1).fit(known, labels).predict(asked)


PEERS: dict[str, tuple[Callable[..., np.ndarray], type]] = {
    "faiss": (by_faiss, np.float32),
    "KNeighborsClassifier": (by_scikit_learn, np.float64),
}


def against(
    peer: str,
    name: str,
    image: np.ndarray,
    size: int,
    center: bool,
    goal: int | None = None,
    patch: int = 50,
) -> Row:
    search, dtype = PEERS[peer]
    edges, mask = edge_map(image), middle(image, patch)

    def windows(dtype: type) -> np.ndarray:
        padded: np.ndarray = np.pad(image.astype(dtype), size // 2, mode="symmetric")
        X = sliding_window_view(padded, (size, size)).reshape(-1, size**2)
        return X - X.mean(axis=1, keepdims=True) if center else X

    def ours() -> np.ndarray:
        return EdgeLearner(size=size, center=center).fit(image, edges, mask).predict(image).ravel()

    def theirs() -> np.ndarray:
        X = windows(dtype)
        return search(X[mask.ravel()], edges[mask], X)

    def same(found: np.ndarray, other: np.ndarray) -> bool:
        """The maps may differ at a few near ties, and there ours must be the exact answer."""
        X, disputed = windows(float), found != other
        distances = cdist(X[disputed], X[mask.ravel()])
        chosen = np.where(edges[mask] == found[disputed, None], distances, np.inf).min(axis=1)
        return disputed.mean() < 1e-3 and np.allclose(chosen, distances.min(axis=1), 1e-9, 0)

    work = f"1-NN edges: {name}, {size}×{size}" + (", centred" if center else "")
    return race(work, ours, peer, theirs, same, goal)


def rows() -> Iterator[Row]:
    camera = data.camera() / 255
    photos = {"camera": camera, "coffee": rgb2gray(data.coffee())}
    photos |= {"gravel": data.gravel() / 255, "grass": data.grass() / 255}
    for name, size, center in product(photos, (3, 5, 9), (False, True)):
        yield against("faiss", name, photos[name], size, center, goal=2 if size == 9 else 1)
    yield against("faiss", "cat", rgb2gray(data.cat()), 3, True, goal=1)
    yield against("faiss", "a page of text", data.page() / 255, 3, False, goal=1)
    for patch in 20, 150:
        yield against("faiss", f"camera, patch of {patch}×{patch}", camera, 3, False, 1, patch)
    yield against("faiss", "camera at 128×128", camera[::4, ::4], 3, False, goal=1)
    yield against("faiss", "gravel at 1,600×1,600", resize(data.gravel(), (1600, 1600)), 3, False)
    yield against("KNeighborsClassifier", "camera", camera, 3, False, goal=3)
    yield against("KNeighborsClassifier", "coins", data.coins() / 255, 9, False)

    photo = np.tile(data.camera(), (6, 8))[:3000, :4000]
    fitted = EdgeLearner().fit(camera, edge_map(camera), middle(camera))
    for name, job in [
        ("1-NN edges", partial(fitted.predict, photo)),
        ("Sobel edges", partial(edge_map, photo)),
        ("Canny edges", partial(edge_map, photo, "canny")),
    ]:
        yield measure(f"{name}: a 12-megapixel photo", job, most_megabytes=1000)
