"""The two models that correct a machine's labels, against known truths."""

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import expit, logsumexp

from sureness._suggest.conditional_logit import Logit
from sureness._suggest.machine import NONE
from sureness._suggest.mixture import Mixture, Placed


def test_the_logit_s_mode_and_evidence_are_those_of_a_numerical_integral():
    x = (rng := np.random.default_rng(0)).normal(size=(80, 2))
    first = rng.random(80) < expit(x @ [1, -0.5])
    lines = np.stack([x, 0 * x], axis=1).reshape(-1, 2)
    design = sparse.csr_array(np.column_stack([lines, np.zeros(160)]))  # no row has the third
    logit = Logit(design, np.ones((80, 2), bool), np.array([0.3, 0, 7]), np.array([1.0, 4, 1]))
    mode = logit.mode(chosen := np.column_stack([first, ~first]))

    grid = np.stack(np.meshgrid(*[np.arange(-3, 3, 0.02)] * 2), axis=-1).reshape(-1, 2)
    joint = np.log(expit(grid @ x.T * (2 * first - 1))).sum(axis=1)
    joint += stats.norm.logpdf(grid, [0.3, 0], [1, 0.5]).sum(axis=1)
    assert mode == pytest.approx([*grid[joint.argmax()], 7], abs=0.02)
    exact = logsumexp(joint) + 2 * np.log(0.02)
    assert logit.log_evidence(chosen, mode) == pytest.approx(exact, abs=0.05)


def test_the_mixture_finds_a_confusion_without_any_label_from_people():
    y = (rng := np.random.default_rng(0)).integers(4, size=2_000)
    points = 3 * np.eye(4)[y] + rng.normal(size=(2_000, 4))
    said = np.where((y == 0) & (rng.random(2_000) < 0.4), 1, y)
    rows = Placed(points - points.mean(axis=0), np.arange(2_000) % 3, said)
    mixture = Mixture.of(rows, np.full(2_000, NONE), 4, 3)
    assert mixture.rates[0, 1] == pytest.approx(0.4, abs=0.12)
    assert mixture.rates[2, 2] > 0.9
    assert np.mean(mixture.chances(rows).argmax(axis=1) == y) > 0.96 > np.mean(said == y)
