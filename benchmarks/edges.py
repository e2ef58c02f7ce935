"""`EdgeLearner` beside windows and `KNeighborsClassifier`, and its memory on a full-size photo."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial import KDTree
from skimage import data
from skimage.color import rgb2gray
from skimage.transform import resize
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.harness import Row, measure, race
from helpers.edges import EdgeLearner, edge_map, windows


def middle(image: np.ndarray) -> np.ndarray:
    top, left = (np.array(image.shape) - 50) // 2
    mask = np.zeros(image.shape, dtype=bool)
    mask[top : top + 50, left : left + 50] = True
    return mask


def learner(size: int, image: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return EdgeLearner(size=size).fit(image, edges, middle(image)).predict(image)


def neighbors(size: int, image: np.ndarray, edges: np.ndarray) -> np.ndarray:
    X, mask = windows(image, size), middle(image)
    model = KNeighborsClassifier(1, n_jobs=-1).fit(X[mask.ravel()], edges[mask])
    return model.predict(X).reshape(image.shape)


def only_ties(
    size: int, image: np.ndarray, edges: np.ndarray, ours: np.ndarray, theirs: np.ndarray
) -> bool:
    """Say whether each window that gets two answers is equally near to both classes."""
    X, mask = windows(image, size), middle(image)
    disputed = X[(ours != theirs).ravel()]
    to_edge, to_rest = (KDTree(X[(mask & c).ravel()]).query(disputed)[0] for c in (edges, ~edges))
    return np.allclose(to_edge, to_rest)


def rows() -> Iterator[Row]:
    camera = data.camera()
    for name, image, size, goal in [
        ("camera, 128×128", camera[::4, ::4], 3, None),
        ("camera, 512×512", camera, 3, 3),
        ("astronaut, 512×512", rgb2gray(data.astronaut()), 3, None),
        ("gravel, 1,600×1,600", resize(data.gravel(), (1600, 1600)), 3, None),
        ("coins, 9×9 windows", data.coins(), 9, None),
    ]:
        case = size, image, edge_map(image)
        ours, theirs = partial(learner, *case), partial(neighbors, *case)
        same = partial(only_ties, *case)
        yield race(f"1-NN edges: {name}", ours, "KNeighborsClassifier", theirs, same, goal)

    photo = np.tile(camera, (6, 8))[:3000, :4000]
    fitted = EdgeLearner().fit(camera, edge_map(camera), middle(camera))
    for name, job in [
        ("1-NN edges", partial(fitted.predict, photo)),
        ("Sobel edges", partial(edge_map, photo)),
        ("Canny edges", partial(edge_map, photo, "canny")),
    ]:
        yield measure(f"{name}: a 12-megapixel photo", job, most_megabytes=1000)
