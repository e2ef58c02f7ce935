"""The tests on the real network run if COURSE_DEEP is set, and fail if it cannot be loaded."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data
from sklearn.neighbors import KNeighborsClassifier

from helpers import embeddings
from helpers.datasets import load_groceries
from helpers.embeddings import BATCH, MEAN, MODEL, SIDE, STD, embed, prepare
from tests import ROOT

deep = pytest.mark.skipif(not os.environ.get("COURSE_DEEP"), reason="COURSE_DEEP is not set")


@pytest.mark.parametrize("missing", ["torch", "transformers"])
def test_without_the_extra_it_says_how_to_get_it(monkeypatch, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    embeddings.load_model.cache_clear()
    with pytest.raises(ImportError, match=r'pip install "\.\[deep\]"'):
        embed(np.zeros((1, 20, 20, 3)))


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.zeros((20, 20, 3)), "put it in a list"),
        (np.zeros((20, 20)), "put it in a list"),
        (["cat.jpg"], r"must have the shape .* not \(\)"),
        (np.zeros((2, 20, 20, 4)), r"must have the shape .* not \(20, 20, 4\)"),
        (np.zeros((2, 3, 20, 20)), r"must have the shape .* not \(3, 20, 20\)"),
        (np.full((2, 20, 20), 255.0), "divide by 255"),
        (np.full((2, 20, 20), 255), "divide by 255"),
        (np.full((2, 20, 20), np.nan), "between 0 and 1"),
    ],
)
def test_bad_pictures_are_refused(images, message):
    with pytest.raises(ValueError, match=message):
        embed(images)


@given(st.integers(5, 200), st.integers(0, 30), st.booleans(), st.integers(0, 255))
def test_only_the_central_square_counts_whatever_its_type(side, margin, tall, level):
    grey = np.pad(np.full((side, side), level, np.uint8), [(0, 0), (margin, margin)])
    grey = grey.T if tall else grey
    inputs = prepare([grey, grey / 255, np.dstack([grey] * 3), grey.astype(np.uint16) * 257])
    assert inputs.shape == (4, 3, SIDE, SIDE)
    assert np.allclose(inputs.transpose(0, 2, 3, 1) * STD + MEAN, level / 255, atol=1e-6)


@deep
def test_it_matches_the_library_with_the_published_preprocessing():
    import json

    import torch
    from huggingface_hub import hf_hub_download
    from transformers import AutoModel

    with open(hf_hub_download(MODEL, "preprocessor_config.json"), encoding="utf-8") as file:
        published = json.load(file)
    cat = data.cat()[60 : 60 + SIDE, 120 : 120 + SIDE]
    pixels = (cat * published["rescale_factor"] - published["image_mean"]) / published["image_std"]
    with torch.no_grad():
        output = AutoModel.from_pretrained(MODEL)(torch.tensor(pixels).float().movedim(2, 0)[None])
    assert np.allclose(embed([cat]), output.last_hidden_state[:, 0], atol=1e-3)


@deep
def test_a_row_does_not_depend_on_the_other_pictures():
    pictures = [data.camera(), *np.random.default_rng(0).random((BATCH, 30, 40, 3)), data.cat()]
    rows = embed(pictures)
    assert rows.shape == (BATCH + 2, 384)
    assert np.allclose(rows[[-1, 0]], embed([data.cat(), data.camera()]), atol=1e-3)
    assert embed([]).shape == (0, 384)


@deep
def test_a_few_photographs_of_each_fruit_are_enough():
    images, labels = groceries = load_groceries(size=SIDE)
    train, test = (np.flatnonzero(groceries.splits == split)[::7] for split in ["train", "test"])
    nearest = KNeighborsClassifier(1, metric="cosine").fit(embed(images[train]), labels[train])
    assert nearest.score(embed(images[test]), labels[test]) > 0.7  # Guessing gives about 1/6.


@deep
def test_it_needs_the_network_once_and_says_so(tmp_path):
    def embed_offline(**variables):
        code = "from helpers.embeddings import *; print(embed(np.zeros((1, 20, 20))).shape)"
        environment = os.environ | {"HF_HUB_OFFLINE": "1"} | variables
        options = {"capture_output": True, "text": True, "timeout": 600}
        return subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=environment, **options)

    embeddings.load_model()
    assert "(1, 384)" in embed_offline().stdout
    assert "Connect to the internet" in embed_offline(HF_HUB_CACHE=str(tmp_path)).stderr
