import numpy as np
import pytest
from conftest import ROOT
from sklearn import metrics

import tercet as tc
from tercet import nn

RANDOM = np.random.default_rng(1)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.1))
        self.head = nn.Linear(8, 2, bias=False)
        self.again = self.head
        self.gain = nn.Parameter(1.0)

    def forward(self, x):
        return self.gain * self.head(self.body(x))


def test_a_module_has_pytorchs_keys_and_lists_a_shared_parameter_once():
    model = Net()
    trained = "gain body.0.weight body.0.bias body.1.weight body.1.bias head.weight".split()
    assert [name for name, _ in model.named_parameters()] == trained
    others = {"body.1.running_mean", "body.1.running_var", "again.weight"}
    assert model.state_dict().keys() == {*trained, *others}
    assert not model.eval().body[3].training


@pytest.mark.parametrize("optimizer", [tc.optim.SGD, tc.optim.Adam])
def test_a_network_learns_in_batches_and_its_checkpoint_loads(s, optimizer, tmp_path):
    points = RANDOM.normal(size=(100, 2))
    classes = (points[:, 0] > points[:, 1]).astype(int)
    x, y = s.share(points), s.share(classes, owner=1)
    model = Net()
    descent = optimizer(model.parameters(), lr=1)
    descent.set_lr(s, 0.05)
    with pytest.raises(AttributeError):
        descent.lr = 0
    steps = {}
    for _ in range(15):
        for rows, labels in s.batches([x, y], 32):
            if len(rows) not in steps:
                loss = nn.CrossEntropyLoss()(model(rows), labels)
                steps[len(rows)] = tc.Program("step").update(descent.minimize(loss))
            s.run(steps[len(rows)])
    s.save(tmp_path / "model", model, descent, metadata={"epoch": "15"})

    with tc.Session.simulate() as later:
        loaded = Net().eval()
        assert later.load(tmp_path / "model", loaded) == {"epoch": "15"}
        guesses = later.reveal(loaded(later.share(points)).argmax(1))
    assert (guesses == classes).mean() > 0.9


def test_the_diabetes_job_reaches_least_squares(s):
    tables = [
        s.table(path, owner=i)
        for i, path in enumerate(sorted(ROOT.glob("examples/diabetes/*.csv")))
    ]
    table = tc.concat(tables, axis=1)
    x, y = (
        tc.state("x", tc.standardize(table.drop(columns="progression").to_tensor(), 0)),
        table[["progression"]].to_tensor(),
    )
    model = nn.Linear(10, 1)
    loss = nn.MSELoss()(model(x), y)
    step = tc.Program("step").update(tc.optim.SGD(model.parameters(), 0.1, 0.9).minimize(loss))
    for _ in range(300):
        s.run(step)
    assert s.reveal(loss) == pytest.approx(2859.696, rel=1e-4)


def test_loaded_weights_give_numpys_result(s, tmp_path):
    model = nn.Sequential(
        nn.Conv2d(1, 2, (1, 2), stride=(1, 2)),
        nn.MaxPool2d((2, 1)),
        nn.LeakyReLU(0.5),
        nn.AvgPool2d(1),
        nn.Flatten(),
        nn.LayerNorm(4),
        nn.LogSoftmax(1),
    )
    weights = {key: RANDOM.normal(size=x.shape) for key, x in model.state_dict().items()}
    images = RANDOM.normal(size=(3, 1, 2, 4))
    y = np.einsum("nhwk,ck->nchw", images.reshape(3, 2, 2, 2), weights["0.weight"][:, 0, 0])
    y = (y + weights["0.bias"][:, None, None]).max(2).reshape(3, 4)
    y = np.maximum(y, y / 2)
    y = (y - y.mean(1, keepdims=True)) / np.sqrt(y.var(1, keepdims=True) + 1e-5)
    y = y * weights["5.weight"] + weights["5.bias"]
    model.load_state_dict(s, weights, owner=2)
    expected = y - np.log(np.exp(y).sum(1, keepdims=True))
    np.testing.assert_allclose(s.reveal(model(s.share(images))), expected, atol=2e-3)

    s.reveal_safetensors(tmp_path / "weights", model, to=1)
    opened = tc.read_safetensors(tmp_path / "weights")
    np.testing.assert_allclose(opened["0.bias"], weights["0.bias"], atol=1e-4)
    with pytest.raises(tc.InputError, match="5.bias"):
        model.load_state_dict(s, {key: weights[key] for key in weights if key != "5.bias"})
    with pytest.raises(tc.ShapeError, match="0.bias"):
        model.load_state_dict(s, {**weights, "0.bias": [1.0]})


def test_a_gru_returns_its_outputs_and_last_states(s):
    words = nn.Embedding(5, 3)(s.share([[1, 4, 0], [2, 2, 3]]))
    outputs, last = s.reveal(nn.GRU(3, 4, num_layers=2, batch_first=True)(words))
    assert (outputs.shape, last.shape) == ((2, 3, 4), (2, 2, 4))
    np.testing.assert_array_equal(outputs[:, -1], last[1])


def test_losses_and_metrics_against_scikit_learn(s):
    logits, labels = RANDOM.normal(size=40), RANDOM.integers(2, size=40)
    x, y = s.share(logits), s.share(labels)
    found = s.reveal(nn.BCEWithLogitsLoss(reduction="sum")(x, y))
    assert found == pytest.approx(
        40 * metrics.log_loss(labels, 1 / (1 + np.exp(-logits))), abs=1e-2
    )
    for name in ("accuracy_score", "precision_score", "recall_score", "f1_score"):
        expected = getattr(metrics, name)(labels, logits > 0)
        assert s.reveal(getattr(tc.metrics, name)(y, x > 0)) == pytest.approx(expected, abs=1e-4)
    expected = metrics.roc_auc_score(labels, logits)
    assert s.reveal(tc.metrics.roc_auc_score(y, x)) == pytest.approx(expected, abs=1e-4)
    false, true, _ = metrics.roc_curve(labels, logits)
    expected = np.abs(true - false).max()
    assert s.reveal(tc.metrics.ks_statistic(y, x)) == pytest.approx(expected, abs=1e-4)
    expected = (logits - logits.mean()) / np.ptp(logits)
    assert s.reveal(tc.mean_normalize(x)) == pytest.approx(expected, abs=1e-3)
    with pytest.raises(tc.ShapeError):
        nn.MSELoss()(x[:, None], x)


def test_an_unknown_words_id_is_no_row_of_an_embedding(s):
    weight = s.share([[0.0, 1], [2, 3], [4, 5]])
    assert s.reveal(nn.functional.embedding(s.share([[2, 0]]), weight)).tolist() == [
        [[4, 5], [0, 1]]
    ]
    with pytest.raises(tc.RangeError):
        s.reveal(nn.functional.embedding(s.share([-1, 0]), weight))


def test_a_grus_parameters_come_in_pytorchs_order():
    kinds = ["weight_ih", "weight_hh", "bias_ih", "bias_hh"]
    names = [name for name, _ in nn.GRU(2, 3, num_layers=2).named_parameters()]
    assert names == [f"{kind}_l{layer}" for layer in range(2) for kind in kinds]
