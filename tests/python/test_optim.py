"""Optimisers, when a loss does not use every parameter."""

import numpy as np
import pytest
from conftest import ROOT

import tercet as tc
from tercet import nn


def adam_path(w, steps, lr, decay=0.0):
    """Kingma and Ba's algorithm on the loss w^2, for as many steps as use w."""
    first = second = 0
    for t in range(1, steps + 1):
        slope = (2 + decay) * w
        first, second = 0.9 * first + 0.1 * slope, 0.999 * second + 0.001 * slope**2
        w = w - lr * first / (1 - 0.9**t) / (np.sqrt(second / (1 - 0.999**t)) + 1e-8)
    return w


def momentum_path(w, steps, lr, decay):
    velocity = 0
    for _ in range(steps):
        velocity = 0.9 * velocity + (2 + decay) * w
        w = w - lr * velocity
    return w


@pytest.mark.parametrize("path", [adam_path, momentum_path])
def test_a_step_counts_only_for_the_parameters_that_its_loss_uses(s, path):
    body, head, spare = nn.Parameter(3.0), nn.Parameter(-2.0), nn.Parameter(1.0)
    kind, options = (tc.optim.Adam, {}) if path is adam_path else (tc.optim.SGD, {"momentum": 0.9})
    optimizer = kind([body, head, spare], lr=0.05, weight_decay=0.5, **options)
    # A comparison has no gradient.
    alone = tc.Program("alone").update(optimizer.minimize(body**2 * (spare > 0)))
    both = tc.Program("both").update(optimizer.minimize(body**2 + head**2))
    for program in [both] + [alone] * 10 + [both] * 3:
        s.run(program)
    assert s.reveal(spare) == 1
    assert s.reveal(body) == pytest.approx(path(3.0, 14, 0.05, 0.5), abs=2e-3)
    assert s.reveal(head) == pytest.approx(path(-2.0, 4, 0.05, 0.5), abs=2e-3)


def test_a_parameter_whose_gradient_is_zero_still_decays(s):
    w = nn.Parameter(2.0)
    s.run(tc.Program("step").update(tc.optim.SGD([w], 0.5, weight_decay=0.5).minimize(w * 0)))
    assert s.reveal(w) == 1.5


def test_adam_resumes_from_a_checkpoint_of_the_first_release(s):
    a, b = nn.Parameter(0.0), nn.Parameter(0.0)
    optimizer = tc.optim.Adam([a, b])
    s.load(ROOT / "tests/layers/adam_v1", {"a": a, "b": b}, optimizer)
    for _ in range(2):
        s.run(tc.Program("step").update(optimizer.minimize(a**2 + b**2)))
    np.testing.assert_allclose(s.reveal([a, b]), adam_path(np.array([3, -2]), 5, 0.25), atol=1e-3)


def test_adam_resumes_from_a_model_on_daemons_with_the_first_releases_entries(daemons):
    a, b = nn.Parameter(3.0), nn.Parameter(-2.0)
    optimizer = tc.optim.Adam([a, b], lr=0.25)
    step = tc.Program("step").update(optimizer.minimize(a**2 + b**2))
    # After one step, each moment has the weight 1.
    common = {
        f"optimizer.{key}": tc.public_state(key, 1.0, bounds=(0, 2**53))
        for key in ("first_weight", "second_weight")
    }
    with tc.Session.connect(daemons.client) as s:
        s.run(step)
        s.save("old", {"a": a, "b": b}, optimizer.state_dict() | common)
    with tc.Session.connect(daemons.client) as s:
        s.load("old", {"a": a, "b": b}, optimizer)
        s.run(step)
        found = s.reveal([a, b])
    np.testing.assert_allclose(found, adam_path(np.array([3, -2]), 2, 0.25), atol=1e-3)
