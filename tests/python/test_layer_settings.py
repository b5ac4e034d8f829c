"""An attribute of a layer is applied or refused, and never ignored."""

import numpy as np
import pytest

import tercet as tc
from tercet import nn

IMAGES = np.random.default_rng(0).normal(size=(2, 2, 4, 4))


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (nn.Dropout, "p", 0),
        (nn.LeakyReLU, "negative_slope", 0.5),
        (lambda **o: nn.BatchNorm2d(2, **o), "eps", 0.5),
        (lambda **o: nn.LayerNorm(4, **o), "eps", 0.5),
        (lambda **o: nn.Conv2d(2, 1, 2, **o), "stride", 2),
        (lambda **o: nn.Conv2d(2, 1, 2, **o), "padding", (1, 0)),
        (lambda **o: nn.Conv2d(2, 1, 2, **o), "dilation", 2),
        (lambda kernel_size=2: nn.MaxPool2d(kernel_size, 2), "kernel_size", 3),
        (lambda **o: nn.MaxPool2d(2, **o), "stride", 1),
        (lambda **o: nn.AvgPool2d(2, **o), "padding", 1),
        (nn.Flatten, "start_dim", 2),
        (nn.Flatten, "end_dim", 2),
        (lambda **o: nn.GRU(4, 2, **o), "batch_first", True),
    ],
)
def test_an_assigned_setting_acts_as_if_it_were_given_at_first(make, name, value):
    changed, given = make(), make(**{name: value})
    with tc.Session.cleartext() as s:
        given.load_state_dict(s, s.reveal(changed.state_dict()) if changed.state_dict() else {})
        setattr(changed, name, value)
        assert getattr(changed, name) == value
        x = s.share(IMAGES[0] if name == "batch_first" else IMAGES)
        found, expected = (m(x)[0] if name == "batch_first" else m(x) for m in (changed, given))
        np.testing.assert_array_equal(s.reveal(found), s.reveal(expected))


def test_a_momentum_of_zero_freezes_the_running_statistics(s):
    norm = nn.BatchNorm1d(1, momentum=0.5)
    x = s.share([[2.0], [6.0]])  # The mean is 4, and the unbiased variance 8.
    s.reveal(norm(x))
    norm.momentum = 0
    s.reveal(norm(x))
    np.testing.assert_allclose(s.reveal([norm.running_mean, norm.running_var]), [[2], [4.5]])


@pytest.mark.parametrize(
    ("layer", "name"),
    [
        (nn.Linear(2, 2, bias=False), "bias"),
        (nn.Linear(2, 2), "out_features"),
        (nn.BatchNorm1d(2), "track_running_stats"),
        (nn.Embedding(2, 2), "padding_idx"),
        (nn.MaxPool2d(2), "ceil_mode"),
        (nn.GELU(), "approximate"),
        (nn.CrossEntropyLoss(), "label_smoothing"),
    ],
)
def test_an_attribute_that_a_layer_would_ignore_is_refused(layer, name):
    with pytest.raises(AttributeError, match=f"would ignore '{name}'"):
        setattr(layer, name, 1)


def test_a_bad_setting_is_refused_and_a_subclass_has_attributes_of_its_own():
    class Scaled(nn.Dropout):
        def __init__(self):
            super().__init__(0.25)
            self.gain = nn.Parameter(1.0)

    layer = Scaled()
    with pytest.raises(tc.InputError, match="'p'"):
        layer.p = 2
    assert (layer.p, list(layer.state_dict())) == (0.25, ["gain"])
