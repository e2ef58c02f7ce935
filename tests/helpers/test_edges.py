import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist
from skimage import data, feature, filters, img_as_float, img_as_float32
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVC

from helpers import _nearest
from helpers import edges as module
from helpers.edges import EdgeLearner, edge_map, windows

IMAGE = data.camera()[200:301, 200:317]
EDGES = edge_map(IMAGE)
MASK = np.zeros(IMAGE.shape, bool)
MASK[31:81, 31:81] = True
sides, sizes, seeds = st.integers(1, 12), st.sampled_from([1, 3, 5, 7]), st.integers(0, 10_000)


@given(sides, sides, sizes, seeds)
def test_windows_times_a_filter_is_filtering(h, w, size, seed):
    rng = np.random.default_rng(seed)
    image, weights = rng.random((h, w)), rng.random((size, size))
    expected = ndimage.correlate(image, weights, mode="reflect")
    rows = windows(image, size)
    assert np.allclose(rows @ weights.ravel(), expected.ravel())
    assert rows.flags.writeable and not np.shares_memory(rows, image)


def test_edge_maps_are_scikit_images():
    image = IMAGE / 255
    strength = filters.sobel(image)
    assert np.array_equal(EDGES, strength > filters.threshold_otsu(strength))
    assert np.array_equal(edge_map(image, threshold=0), strength > 0)
    assert np.array_equal(edge_map(image, "canny"), feature.canny(image, 3))
    assert np.array_equal(edge_map(image, "canny", 0.5), feature.canny(image, 3, 0.25, 0.5))


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (9, 5)])
@pytest.mark.parametrize("method", ["sobel", "canny"])
def test_flat_images_have_no_edges(shape, method):
    for value in 0, 0.3, np.uint8(255):
        found = edge_map(np.full(shape, value), method)
        assert found.shape == shape and found.dtype == bool and not found.any()


@pytest.mark.parametrize(
    "other",
    [IMAGE.astype(np.uint16) * 257, IMAGE / 255, img_as_float(IMAGE), img_as_float32(IMAGE)],
)
def test_pixel_type_does_not_matter(other):
    assert np.allclose(windows(other), windows(IMAGE))
    for options in {}, {"threshold": 0.1}, {"method": "canny"}:
        assert np.array_equal(edge_map(other, **options), edge_map(IMAGE, **options))
    expected = EdgeLearner().fit(IMAGE, EDGES, MASK).predict(IMAGE)
    assert np.array_equal(EdgeLearner().fit(other, EDGES, MASK).predict(IMAGE), expected)
    assert np.array_equal(EdgeLearner().fit(IMAGE, EDGES, MASK).predict(other), expected)


@given(sides, sides, st.sampled_from([3, 5, 7]), st.booleans(), seeds)
def test_the_default_gives_the_label_of_the_nearest_window(h, w, size, center, seed):
    rng = np.random.default_rng(seed)
    image, labels, new = rng.random((15, 16)), rng.random((15, 16)) < 0.2, rng.random((h, w))
    known, asked = (
        rows - center * rows.mean(axis=1, keepdims=True)
        for rows in (windows(image, size), windows(new, size))
    )
    expected = labels.ravel()[cdist(asked, known).argmin(axis=1)].reshape(h, w)
    found = EdgeLearner(size=size, center=center).fit(image, labels).predict(new)
    assert found.dtype == bool and np.array_equal(found, expected)


@pytest.mark.parametrize("center", [False, True])
def test_repeated_windows_are_stored_once(center):
    step = np.zeros((60, 60))
    step[:, 30:] = 1
    learner = EdgeLearner(center=center).fit(step, edge_map(step))
    assert learner.classifier_.trees[0].n <= 4
    assert np.array_equal(learner.predict(step), edge_map(step))


def assert_nearest(learner, known, labels, asked):
    """Every answer is the label of a training row than which no other is nearer."""
    distances, found = cdist(asked, known), learner.predict(asked)
    chosen = np.where(labels == found[:, None], distances, np.inf).min(axis=1)
    assert np.allclose(chosen, distances.min(axis=1), rtol=1e-9, atol=0)


@given(seeds, st.sampled_from([1, 9, 81]), st.sampled_from([1e-30, 1e-4, 1, 1e25]), st.booleans())
def test_the_shortcuts_are_exact_at_any_scale_and_on_near_ties(seed, columns, scale, offset):
    rng = np.random.default_rng(seed)
    known, labels = rng.random((300, columns)) * rng.random((300, 1)), rng.random(300) < 0.3
    a, b = known[rng.integers(300, size=(2, 400))]
    barely = 0.5 + rng.choice([-1, 1], (400, 1)) * 10 ** rng.uniform(-8, 0, (400, 1))
    known, asked = (scale * (rows + 100 * offset) for rows in (known, a + barely * (b - a)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_nearest, "BLOCK", 16)
        patch.setattr(_nearest, "PIECE", 8)
        assert_nearest(_nearest.NearestNeighbor().fit(known, labels), known, labels, asked)


@pytest.mark.parametrize("size", [3, 5, 9])
@pytest.mark.parametrize("center", [False, True])
def test_a_photograph_gets_exact_answers_and_few_need_the_tree(size, center):
    learner = EdgeLearner(size=size, center=center).fit(IMAGE, EDGES, MASK)
    known, asked = (
        learner._rows(windows(image, size)) for image in (IMAGE, data.coins()[::5, ::5])
    )
    assert_nearest(learner.classifier_, known[MASK.ravel()], EDGES[MASK], asked)
    assert learner.classifier_._settle(asked)[1].mean() > 0.95


def test_one_enormous_pixel_does_not_disturb_the_other_windows():
    known, asked = windows(IMAGE)[MASK.ravel()], windows(IMAGE)[:900]
    model = _nearest.NearestNeighbor().fit(known, EDGES[MASK])
    with_outlier = model.predict(np.vstack([asked, np.full(9, 1e60)]))
    assert np.array_equal(with_outlier[:-1], model.predict(asked))


@pytest.mark.parametrize("center", [False, True])
def test_windows_with_more_values_than_there_are_examples(center):
    image, labels = np.random.default_rng(0).random((6, 7)), np.eye(6, 7, dtype=bool)
    learner = EdgeLearner(size=201, center=center).fit(image, labels)
    assert np.array_equal(learner.predict(image), labels)


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("classifier", [None, DummyClassifier()])
@pytest.mark.parametrize(
    "other",
    [IMAGE.astype(kind) for kind in (float, np.float32, int, np.uint16)]
    + [IMAGE * 257.0, IMAGE / 255 / 255],
)
def test_another_scale_is_refused_in_both_directions(other, classifier, center):
    for known, new in (IMAGE, other), (other, IMAGE), (IMAGE / 255, other):
        learner = EdgeLearner(classifier, center=center).fit(known, EDGES, MASK)
        with pytest.raises(ValueError, match="another scale"):
            learner.predict(new)


def test_other_lighting_is_not_mistaken_for_another_scale():
    learner = EdgeLearner(center=True).fit(IMAGE, EDGES, MASK)
    for dark in IMAGE // 100, IMAGE / 255 / 20, np.zeros((4, 4)), np.full((4, 4), 255.0):
        assert not learner.predict(dark).any()
    assert learner.score(IMAGE / 255 + 1000, learner.predict(IMAGE)) > 0.99


def test_the_default_thresholds_follow_the_scale():
    camera = data.camera()
    for method in "sobel", "canny":
        assert np.mean(edge_map(camera.astype(float), method) != edge_map(camera, method)) < 1e-4


def test_centring_and_augmenting_give_their_symmetries():
    image, new = np.random.default_rng(0).random((2, 20, 21))
    learner = EdgeLearner(center=True, augment=True).fit(image, edge_map(image))
    found = learner.predict(new)
    assert np.array_equal(learner.predict(new + 0.4), found)
    for move in np.rot90, np.fliplr, np.transpose:
        assert np.array_equal(learner.predict(move(new)), move(found))


def test_a_quadratic_svm_rediscovers_sobel():
    svm = SVC(kernel="poly", degree=2, C=100)
    learner = EdgeLearner(svm, center=True, augment=True)
    learner.fit(IMAGE, edge_map(IMAGE, threshold=0.13), MASK)
    assert not hasattr(svm, "support_")
    assert learner.score(data.coins(), edge_map(data.coins(), threshold=0.13)) > 0.97
    support, weights = learner.classifier_.support_vectors_, learner.classifier_.dual_coef_
    plane = np.linalg.eigh((support.T * weights) @ support)[1][:, -2:]
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    assert np.degrees(subspace_angles(plane, np.c_[sobel.ravel(), sobel.T.ravel()])).max() < 5


def test_copies_masks_and_strips(monkeypatch):
    learner = EdgeLearner().fit(IMAGE, EDGES, MASK)
    found = learner.predict(IMAGE)
    assert learner.score(IMAGE, EDGES, MASK) == 1 > learner.score(IMAGE, EDGES, ~MASK)
    monkeypatch.setattr(module, "CHUNK_VALUES", 8000)
    assert np.array_equal(pickle.loads(pickle.dumps(learner)).predict(IMAGE), found)
    only_under_mask = 255 * (EDGES & MASK).astype(np.uint8)
    assert np.array_equal(clone(learner).fit(IMAGE, only_under_mask, MASK).predict(IMAGE), found)


def test_predict_never_holds_every_window():
    learner = EdgeLearner(DummyClassifier(), size=9, center=True).fit(IMAGE, EDGES, MASK)
    image = np.zeros((600, 600))
    tracemalloc.start()
    learner.predict(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 81 * image.nbytes / 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: windows(data.cat()), "rgb2gray"),
        (lambda: edge_map(data.cat()), "rgb2gray"),
        (lambda: edge_map("photo.jpg"), "read_image"),
        (lambda: edge_map([[0, np.nan]]), "NaN"),
        (lambda: edge_map(IMAGE, 0.1), "method"),
        (lambda: edge_map(IMAGE, threshold=np.nan), "threshold"),
        (lambda: windows(IMAGE, 4), "odd"),
        (lambda: windows(np.zeros((3000, 4000), np.uint8), 9), "GB"),
        (lambda: EdgeLearner().fit(EDGES, IMAGE), "order"),
        (lambda: EdgeLearner().fit(IMAGE, EDGES.T), "edges must have the image's shape"),
        (lambda: EdgeLearner().fit(IMAGE, EDGES, (3, 4)), "mask must have the image's shape"),
        (lambda: EdgeLearner().fit(IMAGE, EDGES, MASK & False), "empty"),
        (lambda: EdgeLearner().fit(IMAGE, EDGES, ~EDGES), "no edges"),
        (lambda: EdgeLearner().fit(IMAGE, EDGES, EDGES), "only edges"),
        (lambda: windows(IMAGE, 30_001), "at most 1,001"),
        (lambda: EdgeLearner(size=21, augment=True).fit(IMAGE, EDGES), "at most 7,086"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_predict_needs_fit():
    with pytest.raises(NotFittedError):
        EdgeLearner().predict(IMAGE)
