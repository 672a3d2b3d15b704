from pathlib import Path

import numpy as np
import pytest

import etasim

TWO_CHOICE = Path(__file__).resolve().parents[2] / "examples/two_choice/network.toml"
SMALL = {"network.layers": [32, 24], "train.epochs": 4, "train.batch": 10, "plasticity.iff.optimizer.rate": 0.02}
QUICK = {**SMALL, "analysis.enabled": False}


def blobs(rows, seed):
    """Return three noisy patterns of 4 by 5 values, and which each row is."""
    labels = np.arange(rows) % 3
    patterns = np.random.default_rng(0).normal(size=(3, 4, 5))
    return patterns[labels] + np.random.default_rng(seed).normal(0, 0.5, (rows, 4, 5)), labels


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    return etasim.run(set=SMALL, data=blobs(300, 1), test_data=blobs(60, 2), out=tmp_path_factory.mktemp("trained"))
