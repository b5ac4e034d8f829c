"""Modules and optimisers on default inputs, against PyTorch's algorithms in NumPy's float32."""

from collections import OrderedDict, namedtuple

import numpy as np
import pytest
from conftest import ROOT

import tercet as tc
from tercet import nn
from tercet.nn import functional

Pair = namedtuple("Pair", "first second")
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


def after_adam(s, model, loss, steps, rate):
    """The parameters after so many steps."""
    step = tc.Program("step").update(tc.optim.Adam(model.parameters(), lr=rate).minimize(loss))
    for _ in range(steps):
        s.run(step)
    return s.reveal(model.parameters())


# Adam's first step is its rate, against the sign of each gradient that is well above 1e-8.
def test_adam_moves_the_first_layer_of_a_deep_network(s):
    layers = [each for _ in range(8) for each in (nn.Linear(1, 1, bias=False), nn.Sigmoid())]
    model = nn.Sequential(*layers)
    model.load_state_dict(s, {name: [[0.7]] for name in model.state_dict()})
    found = after_adam(s, model, model(s.share(np.ones((5, 1)))).sum(), 1, 0.1)
    np.testing.assert_allclose(np.ravel(found), 0.6, atol=1e-3)


@pytest.mark.parametrize("loss", ["squares", "logits"])
def test_adam_moves_through_a_saturated_sigmoid(s, loss):
    layer = nn.Linear(1, 1, bias=False)
    layer.load_state_dict(s, {"weight": [[-14.0 if loss == "squares" else 14.0]]})
    ones = s.share(np.ones((4, 1)))
    if loss == "squares":
        value = functional.mse_loss(nn.Sequential(layer, nn.Sigmoid())(ones), ones)
    else:
        value = functional.binary_cross_entropy_with_logits(layer(ones), ones)
    start, slope = s.reveal(layer.weight), np.exp(-14) * (2 if loss == "squares" else 1)
    moved = after_adam(s, layer, value, 1, 0.1)[0] - start
    assert moved.item() == pytest.approx(0.1 * slope / (slope + 1e-8), abs=1e-4)


def test_adam_moves_a_saturated_unit_beside_a_healthy_one(s):
    model = nn.Sequential(nn.Linear(1, 2, bias=False), nn.Sigmoid(), nn.Linear(2, 1))
    model.load_state_dict(s, {"0.weight": [[-14.0], [0]], "2.weight": [[1.0, 1]], "2.bias": [0.0]})
    loss = functional.mse_loss(model(s.share(np.ones((4, 1)))), s.share(np.full((4, 1), 3.0)))
    np.testing.assert_allclose(after_adam(s, model, loss, 1, 0.1)[0], [[-13.9], [0.1]], atol=1e-3)


def test_adam_fits_a_small_target_beside_a_large_one(s):
    layer = nn.Linear(1, 2, bias=False)
    layer.load_state_dict(s, {"weight": [[0.0], [0.0]]})
    loss = functional.mse_loss(layer(s.share([[1.0]])), s.share([[1e6, 2]]))
    step, small = optimizer_in_the_clear("Adam", 0.1), 0
    for count in range(1, 31):
        small -= step(0, small - 2, count)
    assert after_adam(s, layer, loss, 30, 0.1)[0][1, 0] == pytest.approx(small, abs=2e-3)


def test_adam_keeps_its_fast_plan_for_a_head_of_zeros_and_late_in_training(s):
    model = nn.Sequential(nn.Linear(2, 4), nn.ReLU(), nn.Linear(4, 1))
    model[2].load_state_dict(s, {"weight": np.zeros((1, 4)), "bias": [0.0]})
    x = np.array([[1, 0.5], [-1, 0.5], [2, -1], [-2, -1]])
    loss = functional.binary_cross_entropy_with_logits(model(s.share(x)), s.share(x[:, :1] > 0))
    after_adam(s, model, loss, 100, 0.3)
    assert s.reveal(loss) < 1e-4 and s.cost.reruns == 0


def test_what_a_module_does_before_its_weights_loses_nothing(s):
    class Scaled(nn.Module):
        def __init__(self):
            self.shift, self.linear = nn.Parameter(0.0), nn.Linear(2, 1, bias=False)

        def forward(self, x):
            return OrderedDict(y=Pair(self.linear((x["a"][0] + self.shift) * 1e7), None))

    x = RANDOM.normal(size=(20, 2))
    model = Scaled()
    result = model({"a": [s.share(x * 1e-7)]})["y"].first
    assert result.fraction_bits == tc.PRECISE
    np.testing.assert_allclose(s.reveal(result), x @ s.reveal(model.linear.weight).T, atol=1e-4)
    mixed = x * [1e-5, 1e5]
    expected = (mixed - mixed.mean(0)) / np.sqrt(mixed.var(0) + 1e-5)
    np.testing.assert_allclose(s.reveal(nn.BatchNorm1d(2)(s.share(mixed))), expected, atol=4e-5)


def test_a_scale_that_a_module_learns_or_ends_with_loses_nothing(s):
    class Rate(nn.Module):
        def __init__(self):
            self.k, self.linear = nn.Parameter([12.0]), nn.Linear(1, 1, bias=False)

        def forward(self, x):
            return tc.exp(-self.k) * x, self.linear(x) * 1e-5 + 1e-6

    model, x = Rate(), np.array([[0.5], [1], [2]])
    decayed, scaled = s.reveal(model(s.share(x)))
    np.testing.assert_allclose(decayed, np.exp(-12) * x, rtol=1e-12)
    np.testing.assert_allclose(scaled, s.reveal(model.linear.weight) * x * 1e-5 + 1e-6, atol=2e-10)


def test_a_large_feature_whose_weight_is_rounded_away_is_refused(s):
    layer = nn.Linear(2, 1, bias=False)
    x = np.array([[2e5, 1], [1e6, 2]])
    layer.load_state_dict(s, {"weight": [[5e-6, 1]]})
    with pytest.raises(tc.RangeError, match="a feature"):
        s.reveal(layer(s.share(x)))
    layer.load_state_dict(s, {"weight": [[0.25, 1]]})
    np.testing.assert_array_equal(s.reveal(layer(s.share(x)))[:, 0], x @ [0.25, 1])


def test_check_mode_follows_adam():
    with tc.Session.simulate(seed=1, check=True, atol=0.01) as s:
        x = np.random.default_rng(0).normal(size=(8, 2))
        model = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1))
        loss = functional.mse_loss(model(s.share(x)), s.share(x[:, :1]))
        start = s.reveal(loss)
        after_adam(s, model, loss, 10, 0.05)
        assert s.reveal(loss) < start


def test_the_result_for_integers_is_precise_unless_they_state_their_bits(s):
    table = nn.Embedding(3, 2)
    found = s.reveal(table(s.share([2])) * 1e-7 * 1e7)
    np.testing.assert_allclose(found, s.reveal(table.weight)[2:], rtol=1e-12)
    assert table(s.share([2], fraction_bits=16)).fraction_bits == 16


@pytest.mark.parametrize("bounds", [None, (-1, 1)])
def test_a_small_feature_is_refused_just_if_its_weight_makes_it_matter(s, bounds):
    layer = nn.Linear(2, 1, bias=False)
    x = np.random.default_rng(2).uniform(-1, 1, (30, 2)) * [1e-7, 1]
    for rows in (x, x[:1]):
        layer.load_state_dict(s, {"weight": [[1e7, 1.0]]})
        with pytest.raises(tc.RangeError, match=r"a feature .* would destroy it"):
            s.reveal(layer(s.share(rows, bounds=bounds)))
    for weights in ([1.0, 1.0], [1e5, 1e5]):
        layer.load_state_dict(s, {"weight": [weights]})
        found = s.reveal(layer(s.share(x, bounds=bounds)))
        np.testing.assert_allclose(found[:, 0], x @ weights, atol=4e-5 * weights[0])
    with pytest.raises(tc.RangeError, match="would destroy it"):
        s.reveal(layer(s.share(x[:, [0, 0]], bounds=bounds)))


def test_a_small_channel_with_large_filters_is_refused(s):
    layer = nn.Conv2d(2, 1, 1, bias=False)
    layer.load_state_dict(s, {"weight": np.reshape([1.0, 1e7], (1, 2, 1, 1))})
    with pytest.raises(tc.RangeError, match="a feature"):
        s.reveal(layer(s.share(np.ones((1, 2, 3, 3)) * np.reshape([1, 1e-7], (2, 1, 1)))))
    np.testing.assert_array_equal(s.reveal(layer(s.share(np.ones((1, 2, 3, 3))))), 1e7 + 1)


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
def test_a_step_on_default_inputs_sends_one_check_more_than_one_on_stated_bits(network):
    hidden = [nn.Flatten(), nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10)]
    if network == "lenet":
        hidden[:2] = nn.Conv2d(1, 20, 5), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(2880, 128)
    model = nn.Sequential(*hidden)

    def cost(**options):
        x = tc.input("x", (32, 1, 28, 28), owner=0, bounds=(0, 1), **options)
        y = tc.input("y", (32,), owner=1, bounds=(0, 9), dtype=int)
        loss = functional.cross_entropy(model(x), y)
        step = tc.Program("step").update(tc.optim.SGD(model.parameters(), lr=0.1).minimize(loss))
        return step.explain().bytes

    # The check that the pixels are not too small for a module is of one number.
    assert cost() - cost(fraction_bits=16) == 492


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
