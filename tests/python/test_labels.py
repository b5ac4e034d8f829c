"""The labels that losses and metrics refuse, and the classes that they count."""

import numpy as np
import pytest
from sklearn import metrics

import tercet as tc
from tercet import nn
from tercet.nn import functional

LOGITS = np.array([2.0, -1.0, 0.5, -3.0])
SCORES = np.array([[0.25, 0.75], [0.5, 0.5]])


@pytest.fixture(params=["simulate", "cleartext"])
def either(request):
    with getattr(tc.Session, request.param)() as session:
        yield session


def loss_or_slope(loss, x, only_slope):
    return tc.gradients(loss, [x])[0] if only_slope else loss


@pytest.mark.parametrize("only_slope", [False, True])
@pytest.mark.parametrize(
    "labels", [[1, -1, 1, -1], [2, 1, 2, 1], [1, 0, 1.01, 0], [100.0, 0, 0, 0]]
)
def test_a_sigmoid_loss_refuses_labels_that_are_no_probabilities(either, labels, only_slope):
    x = either.share(LOGITS)
    declared = either.share(labels, bounds=(min(labels), max(labels)))
    for y in (either.share(labels), declared, np.array(labels)):
        loss = nn.BCEWithLogitsLoss()(x, y)
        with pytest.raises(tc.RangeError, match="labels of sigmoid_cross_entropy"):
            either.reveal(loss_or_slope(loss, x, only_slope))


@pytest.mark.parametrize("only_slope", [False, True])
@pytest.mark.parametrize("labels", [SCORES * 100, SCORES - 0.5, [[0, 2], [1, 0]]])
def test_a_softmax_loss_refuses_soft_labels_that_are_no_probabilities(either, labels, only_slope):
    x = either.share(SCORES)
    loss = functional.cross_entropy(x, either.share(labels))
    with pytest.raises(tc.RangeError, match="labels of softmax_cross_entropy"):
        either.reveal(loss_or_slope(loss, x, only_slope))


def test_a_step_on_bad_labels_changes_no_parameter(s):
    w = nn.Parameter(LOGITS)
    loss = nn.BCEWithLogitsLoss()(w, s.share([1, -1, 1, -1]))
    with pytest.raises(tc.RangeError):
        s.run(tc.Program("step").update(tc.optim.SGD([w], 1).minimize(loss)))
    np.testing.assert_array_equal(s.reveal(w), LOGITS)


def test_labels_whose_bounds_prove_them_valid_are_not_checked(s):
    x = s.share(LOGITS, bounds=(-4, 4))
    for bounds in (None, (0, 1)):
        y = s.share([1, 0, 0, 1], bounds=bounds)
        for result in (nn.BCEWithLogitsLoss()(x, y), tc.metrics.accuracy_score(y, x > 0)):
            assert ("mpc_check_range" in str(tc.explain(result))) == (bounds is None)


@pytest.mark.parametrize("labels", [[1, -1, 1, -1], [2, 1, 2, 1]])
def test_accuracy_refuses_labels_that_no_prediction_can_equal(either, labels):
    x, y = either.share(LOGITS), either.share(labels)
    scores = tc.stack([-x, x], 1)
    for predicted in (x > 0, (x > 0).astype(int), scores, scores.argmax(1)):
        with pytest.raises(tc.RangeError, match="labels of accuracy"):
            either.reveal(tc.metrics.accuracy_score(y, predicted))
    with pytest.raises(tc.RangeError, match="predictions of accuracy"):
        either.reveal(tc.metrics.accuracy_score(x > 0, y))
    alike = [labels[0]] * 3 + [labels[1]]
    found = either.reveal(tc.metrics.accuracy_score(y, either.share(alike)))
    assert found == metrics.accuracy_score(labels, alike)


@pytest.mark.parametrize("name", ["precision_score", "recall_score", "f1_score"])
@pytest.mark.parametrize("predicted", [[0, 1, 1, 0], [0, 1, 3, 0], [1, 1, 1, 1]])
def test_a_macro_average_skips_classes_that_never_occur(s, name, predicted):
    labels = [0, 1, 1, 0]
    found = getattr(tc.metrics, name)(
        s.share(labels), s.share(predicted), average="macro", num_classes=4
    )
    expected = getattr(metrics, name)(labels, predicted, average="macro", zero_division=0)
    assert s.reveal(found) == pytest.approx(expected, abs=1e-4)
