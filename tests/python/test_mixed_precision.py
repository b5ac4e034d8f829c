"""Modules and optimisers on default inputs, against PyTorch's algorithms in NumPy's float32."""

import numpy as np
import pytest
from conftest import ROOT

import tercet as tc
from tercet import nn
from tercet.nn import functional

RANDOM = np.random.default_rng(18)


def optimizer_in_the_clear(name, rate):
    moments = {}

    def step(key, slope, count):
        if name == "SGD":
            return rate * slope
        first, second = moments.get(key, (0, 0))
        first, second = moments[key] = 0.9 * first + 0.1 * slope, 0.999 * second + 0.001 * slope**2
        return rate * first / (1 - 0.9**count) / (np.sqrt(second / (1 - 0.999**count)) + 1e-8)

    return step


def losses_in_the_clear(weights, x, y, step, steps):
    """Of a network with one hidden layer, under the mean squared error."""
    w = [each.astype(np.float32) for each in weights]
    x, y = x.astype(np.float32), y.astype(np.float32)
    for count in range(1, steps + 1):
        hidden = np.maximum(x @ w[0].T + w[1], 0)
        errors = hidden @ w[2].T + w[3] - y
        yield np.mean(errors**2)
        outer = 2 * errors / errors.size
        inner = outer @ w[2] * (hidden > 0)
        slopes = inner.T @ x, inner.sum(0), outer.T @ hidden, outer.sum(0)
        w = [w[i] - step(i, slopes[i], count) for i in range(4)]


@pytest.mark.parametrize(
    ("name", "rate", "features", "targets"),
    [
        ("SGD", 0.05, 1e-3, 1),
        ("SGD", 0.05, 1, 1),
        ("SGD", 5e-8, 1e3, 1e3),
        ("SGD", 1e-7, 1, 1e6),
        ("Adam", 0.05, 1e-3, 1),
        ("Adam", 0.01, 1, 1),
        ("Adam", 0.01, 1e3, 1e3),
        ("Adam", 0.5, 1, 2e5),
        ("Adam", 1, 1, 1e6),
    ],
)
def test_a_training_curve_is_within_one_percent(s, name, rate, features, targets):
    draw = np.random.default_rng(4)
    z = draw.normal(size=(64, 4))
    x, y = (
        z * features,
        (z @ draw.normal(size=(4, 1)) / 2 + 1 + draw.normal(0, 0.2, (64, 1))) * targets,
    )
    model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 1))
    start = s.reveal(model.parameters())
    loss = functional.mse_loss(model(s.share(x)), s.share(y))
    updates = getattr(tc.optim, name)(model.parameters(), lr=rate).minimize(loss)
    step = tc.Program("step").update(updates).reveal("loss", loss)
    found = [s.run(step)["loss"] for _ in range(40)]
    expected = [*losses_in_the_clear(start, x, y, optimizer_in_the_clear(name, rate), 40)]
    assert expected[-1] < 0.99 * expected[0]
    np.testing.assert_allclose(found, expected, rtol=0.01)


@pytest.mark.parametrize("size", [1e-8, 1e-6, 1, 1e6])
@pytest.mark.parametrize("through", ["a public factor", "a secret", "a module"])
def test_adam_steps_alike_for_gradients_of_any_size(s, size, through):
    layer = nn.Linear(3, 1, bias=False)
    start, slopes = s.reveal(layer.weight), np.array([[1, -0.5, 0]])
    if through == "a module":
        loss = (layer(s.share(slopes)) * s.share(size)).sum()
    else:
        loss = (
            layer.weight * (s.share if through == "a secret" else np.array)(slopes * size)
        ).sum()
    step = tc.Program("step").update(tc.optim.Adam([layer.weight], lr=0.01).minimize(loss))
    for _ in range(20):
        s.run(step)
    expected = -0.2 * slopes * size / (abs(slopes) * size + 1e-8)
    np.testing.assert_allclose(s.reveal(layer.weight) - start, expected, atol=1e-3)


def test_a_formula_of_a_modules_result_passes_small_slopes_back(s):
    layer = nn.Linear(1, 1, bias=False)
    layer.load_state_dict(s, {"weight": [[12.0]]})
    power = tc.exp(layer(s.share([[1.0]])))
    slope = tc.gradients((tc.log(1 + power) + 0 * power).sum(), [layer.weight])[0]
    assert s.reveal(slope).item() == pytest.approx(0.999994, abs=2e-5)


def test_the_logarithm_of_a_modules_softmax_is_stable(s):
    model = nn.Sequential(nn.Linear(1, 2, bias=False), nn.Softmax(dim=1))
    model.load_state_dict(s, {"0.weight": [[20.0], [0]]})
    found = s.reveal(tc.log(model(s.share([[1.0]]))))
    np.testing.assert_allclose(found, [[0, -20]], atol=1e-4)


def test_adams_moments_in_fixed_point_are_rescaled_under_any_name(s, tmp_path):
    s.save(tmp_path, {"renamed": tc.state("old", 256.0, fraction_bits=16)})
    w = nn.Parameter(0.0)
    optimizer = tc.optim.Adam([w])
    s.run(tc.Program("step").update(optimizer.minimize(1.0 * w)))
    moment = optimizer.state_dict()["optimizer.0.first_moment"]
    of_one = s.reveal(moment)
    s.load(tmp_path, {"renamed": moment})
    assert s.reveal(moment) == of_one


def test_data_that_a_module_would_destroy_is_refused_and_zeros_are_not(s):
    layer = nn.Linear(2, 1, bias=False)
    for size in (1e-5, 1e-8, 1e-20):
        with pytest.raises(tc.RangeError, match="would destroy it"):
            s.reveal(layer(s.share(np.full((30, 2), size))))
    with pytest.raises(tc.InputError, match="would destroy it"):
        layer(s.share([[1e-6, 0]], bounds=(0, 1e-6)))
    assert not s.reveal(layer(s.share(np.zeros((30, 2))))).any()
    finer = nn.Linear(2, 1, bias=False, fraction_bits=36)
    expected = s.reveal(finer.weight).sum() * 1e-6
    assert s.reveal(finer(s.share([[1e-6, 1e-6]]))).item() == pytest.approx(expected, abs=1e-10)


def test_a_module_rounds_its_data_without_bias_and_keeps_what_its_bits_can_hold(s):
    layer = nn.Linear(1, 1, bias=False)
    layer.load_state_dict(s, {"weight": [[1.0]]})
    held = RANDOM.integers(-(2**20), 2**20, (1000, 1)) / 2**16
    np.testing.assert_array_equal(s.reveal(layer(s.share(held))), held)
    x = s.share(np.full((20_000, 1), 1 + 2**-18))
    for data in (x, tc.sort(x, axis=0)):
        ulps = (s.reveal(layer(data)) - 1) * 2**16
        assert abs(ulps - 0.25).max() < 1.5 and ulps.mean() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("network", ["mlp", "lenet"])
def test_a_step_on_default_inputs_sends_what_one_on_stated_bits_does(network):
    hidden = [nn.Flatten(), nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10)]
    if network == "lenet":
        hidden[:2] = nn.Conv2d(1, 20, 5), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(2880, 128)
    model = nn.Sequential(*hidden)

    def cost(**options):
        x = tc.input("x", (32, 1, 28, 28), owner=0, bounds=(0, 1), **options)
        y = tc.input("y", (32,), owner=1, bounds=(0, 9), dtype=int)
        loss = functional.cross_entropy(model(x), y)
        step = tc.Program("step").update(tc.optim.SGD(model.parameters(), lr=0.1).minimize(loss))
        return str(step.explain()).split("a run ")[1].split()[:2]

    assert cost() == cost(fraction_bits=16)


def test_a_checkpoint_in_fixed_point_loads_into_precise_states(s, tmp_path):
    values = [0.1, -3.5, 0]
    old = tc.state("old", values, bounds=(-4, 0.1), fraction_bits=16)
    held = s.reveal(old)
    s.save(tmp_path, {"w": old})
    new = tc.state("new", np.zeros(3), bounds=(-4, 0.1))
    s.load(tmp_path, {"w": new})
    np.testing.assert_array_equal(s.reveal(new), np.minimum(held, 0.1))
    a = tc.state("a", 0.0)
    s.load(ROOT / "tests/layers/adam_v1", {"a": a})
    assert s.reveal(a) == pytest.approx(2.25, abs=0.01)
