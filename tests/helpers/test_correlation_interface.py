import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_linnerud
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers import _lowrank
from helpers.correlation import CCA, KernelCCA
from tests.helpers.two_views import views

both = pytest.mark.parametrize("Model", [CCA, KernelCCA])


@both
def test_single_precision_is_only_a_way_of_storing(Model):
    X, Y = (A.astype("f4") + 100 for A in views())
    expected = Model().fit(X.astype(float), Y.astype(float)).transform(X.astype(float))
    assert_allclose(Model().fit(X, Y).transform(X), expected, atol=1e-9)


@both
def test_the_columns_of_y_are_held_to_their_names(Model):
    X, Y = load_linnerud(return_X_y=True, as_frame=True)
    model = Model().fit(X, Y)
    assert model.score(X, Y) == model.score(X, Y.to_numpy())
    with pytest.raises(ValueError, match="Y needs its columns.*Weight"):
        model.score(X, Y[Y.columns[::-1]])
    with pytest.raises(ValueError, match="one sample is"):
        model.transform(X.iloc[0])


@both
def test_pixels_frames_and_single_columns(Model):
    X, Y = ((np.clip(A, -3, 3) * 40 + 128).astype(np.uint8) for A in views())
    expected = Model().fit(X / 1, Y[:, :1] / 1).transform(X / 1)
    assert_allclose(Model().fit(X, Y[:, 0]).transform(X), expected)
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = Model().fit(frame, pd.Series(Y[:, 0]))
    assert_allclose(model.transform(frame), expected, atol=1e-6)
    with pytest.raises(ValueError, match="feature names"):
        model.transform(frame[list("dcba")])
    assert Model().fit(list(Y[:, 0]), X).transform([5.0, 6.0]).shape == (2, 1)


@both
def test_bad_data(Model):
    X, Y = views()
    for pair, message in [
        ((X, np.where(Y > 2, np.nan, Y)), "Y contains NaN"),
        ((X, Y[1:]), "same length"),
        ((X, 0 * Y + 0.1), "Y is constant"),
        ((X[:1], Y[:1]), "1 sample"),
        ((X.reshape(-1, 2, 2), Y), "dim 3"),
        ((X * 1e200, Y), "Rescale"),
    ]:
        with pytest.raises(ValueError, match=message):
            Model().fit(*pair)
    with pytest.raises(ValueError, match="n_components=2, but the data give only 1"):
        Model(2).fit(X, np.column_stack([Y[:, 0] > 0] * 3))
    model = Model().fit(X, Y)
    for pair, message in [((Y, X), "X has 3"), ((X, X), "Y has 4"), ((X[:1], Y[:1]), "constant")]:
        with pytest.raises(ValueError, match=message):
            model.score(*pair)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n_components", [0, 1.5, 200]),
        ("alpha", [0, -1, np.nan, "1"]),
        ("kernel", ["sigmoid"]),
        ("gamma", ["scale", 0, None, (1, 2, 3), (1, np.inf)]),
        ("degree", [0, 2.5]),
        ("coef0", [-1]),
        ("tol", [0, 1]),
    ],
)
def test_bad_settings_are_named(name, values):
    for value in values:
        with pytest.raises((ValueError, TypeError), match=rf"^(Set )?{name}\b"):
            KernelCCA(**{name: value}).fit(*views())


def test_fits_that_would_exhaust_memory_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="exhaust memory.*PCA"):
        CCA(alpha=1).fit(np.broadcast_to(np.arange(5001.0)[:, None], (5001, 5001)), range(5001))
    monkeypatch.setattr(_lowrank, "MAX_RANK", 100)
    KernelCCA(gamma=100).fit(*views(100))
    for n in 200, 2000:
        with pytest.raises(ValueError, match="exhaust memory. Lower gamma"):
            KernelCCA(gamma=100).fit(*views(n))


@both
def test_pipelines_searches_and_pickles(Model):
    X, Y = views()
    assert make_pipeline(Model(2), Ridge()).fit(X, Y).score(X, Y) > 0.1
    best = GridSearchCV(Model(), {"alpha": [0.01, 1]}, cv=2).fit(X, Y).best_estimator_
    assert_array_equal(pickle.loads(pickle.dumps(best)).transform(X), best.transform(X))


def exceptions(model):
    reasons = {"check_fit1d": "A 1-D view is accepted, as one column."}
    if type(model) is CCA:
        reason = (
            "Any class named CCA must return a pair from fit_transform, which breaks pipelines."
        )
        for check in "general", "data_not_an_array":
            reasons[f"check_transformer_{check}"] = reason
    return reasons


class Renamed(CCA):
    """Takes the checks that scikit-learn alters for the name CCA."""


@parametrize_with_checks(
    [CCA(), Renamed(), KernelCCA()],
    expected_failed_checks=exceptions,
)
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one check skips itself.
    check(estimator)


@both
def test_the_second_view_has_two_names_and_either_view_projects_alone(Model):
    X, Y = views()
    model = Model(2).fit(X, Y)
    f, g = model.transform(X, Y)
    assert_array_equal(model.transform(X=X), f)
    assert_array_equal(model.transform(None, Y), g)
    for second in {"y": Y}, {"Y": Y}:
        assert_array_equal(Model(2).fit(X, **second).transform(X, **second), (f, g))
        assert_array_equal(Model(2).fit_transform(X, **second), f)
        assert_array_equal(model.transform(**second), g)
        assert model.score(X, **second) == model.score(X, Y)
    with pytest.raises(ValueError, match="not as both"):
        model.fit(X, Y, Y=Y)
    with pytest.raises(ValueError, match="requires y"):
        model.transform()


@both
def test_frames_come_out_when_asked_for(Model):
    X, Y = load_linnerud(return_X_y=True, as_frame=True)
    model = Model(2).set_output(transform="pandas").fit(X, Y)
    assert model.transform(X[5:]).index.equals(X.index[5:])
    assert_array_equal(model.transform(y=Y).to_numpy(), model.transform(X, Y)[1])


@both
def test_a_pipeline_scores_under_metadata_routing(Model):
    X, Y = views()
    counts = np.arange(200) % 3
    expected = make_pipeline(StandardScaler(), Model(2)).fit(X, Y)
    with config_context(enable_metadata_routing=True):
        assert clone(expected).fit(X, Y).score(X, Y) == expected.score(X, Y)
        model = Model(2).set_score_request(sample_weight=True)
        weighted = make_pipeline(StandardScaler(), model).fit(X, Y).score(X, Y, counts)
    assert weighted == pytest.approx(expected.score(X.repeat(counts, 0), Y.repeat(counts, 0)))
    for weights in counts - 1, counts[1:], counts * np.nan:
        with pytest.raises(ValueError, match="sample_weight"):
            model.score(X, Y, weights)
