"""Tensors of filtered and joined tables, against NumPy and scikit-learn on the rows that remain."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import tercet as tc

RANDOM = np.random.default_rng(3)
FRAME = pd.DataFrame({"id": range(60), "a": RANDOM.integers(1, 400, 60) / 4})
FRAME["b"] = RANDOM.integers(-200, -1, 60) / 8
FRAME["y"] = (FRAME["a"] + 20 * RANDOM.normal(size=60) > 50).astype(int)
KEPT = FRAME[FRAME["id"] % 3 != 1]


@pytest.fixture(params=["filter", "join"])
def table(s, request):
    whole = s.table(FRAME)
    if request.param == "filter":
        return whole[whole["id"] % 3 != 1]
    return tc.join(whole, s.table(KEPT[["id"]], owner=1), on="id")


def test_a_missing_cell_is_an_error_unless_its_row_was_dropped(s):
    table = s.table({"x": [100, None, 100, 100], "flag": [True, None, False, True]})
    for cells in (table[["x"]].to_tensor(), table["x"].values, table["flag"].values):
        with pytest.raises(tc.RangeError, match="missing.*dropna or fillna"):
            s.reveal(cells.mean())
    assert s.reveal(table.dropna()["x"].values.mean()) == 100
    assert s.reveal(table["x"].fillna(0).values.mean()) == 75


@pytest.mark.parametrize(
    "work",
    [
        lambda x: np.mean(x),
        lambda x: np.mean(x, axis=0),
        lambda x: np.sum(x + 1, axis=0),
        lambda x: np.min(x[:, 0]),
        lambda x: np.max(x[:, 1]),
        lambda x: np.std(x, axis=0),
        lambda x: np.var(x.T, axis=1, ddof=1),
        lambda x: np.mean(np.std(x, axis=1)),
        lambda x: np.median(x, axis=0),
        lambda x: np.percentile(x[:, 1], [10, 90]),
        lambda x: np.cov(x.T),
        lambda x: np.corrcoef(x[:, 0], x[:, 1]),
        lambda x: np.histogram(x[:, 0], [-1, 1, 50, 100])[0],
        lambda x: np.mean(np.log(x[:, 0])),
        lambda x: np.mean(x[:, 1] / x[:, 0]),
        lambda x: np.mean(x @ np.array([0.5, 2.0]) + 3),
        lambda x: (x + 1).T @ (x + 1),
        lambda x: np.mean(x[:, 0] < 50),
        lambda x: np.all(x[:, 0] > 0),
        lambda x: np.mean(np.concatenate([x, 2 * x]), axis=0),
        lambda x: np.mean(np.hstack([x, np.ones((x.shape[0], 1))]) @ np.ones(3)),
        lambda x: np.mean(np.concatenate([x[:, 0], np.ones(5)])),
        lambda x: np.mean(np.argmax(x * np.array([1, -4]), axis=1)),
        lambda x: np.mean(np.ravel(x) + 1),
        lambda x: np.mean(np.concatenate([x, np.zeros_like(x)])),
        lambda x: np.ones_like(x),
        lambda x: np.mean(np.exp(40 - 1000 * x[:, 0])),
        lambda x: x - np.mean(x, axis=0),
    ],
)
def test_statistics_count_only_the_rows_that_remain(s, table, work):
    found = s.reveal(work(table[["a", "b"]].to_tensor()))
    np.testing.assert_allclose(found, work(KEPT[["a", "b"]].to_numpy()), rtol=1e-4, atol=1e-3)


def test_explain_lists_the_number_of_rows(table):
    assert ("the number of rows of value", []) in tc.explain(table["a"].values).openings


def test_standardising_and_storing_keep_the_rows_apart(s, table):
    x = tc.state("x", tc.standardize(table[["a", "b"]].to_tensor(), 0))
    np.testing.assert_allclose(s.reveal((x * x).mean(0)), 1, atol=1e-3)


def test_metrics_count_only_the_rows_that_remain(s, table):
    for name in ("accuracy_score", "precision_score", "recall_score", "f1_score"):
        found = s.reveal(getattr(tc.metrics, name)(table["y"], table["a"] > 40))
        assert found == pytest.approx(getattr(metrics, name)(KEPT["y"], KEPT["a"] > 40), abs=1e-4)
    for score in ("a", "b"):
        found = s.reveal(tc.metrics.roc_auc_score(table["y"].values, table[score].values))
        assert found == pytest.approx(metrics.roc_auc_score(KEPT["y"], KEPT[score]), abs=1e-4)


@pytest.mark.parametrize("rows", [60, 30_000])
@pytest.mark.parametrize("loss_of", [tc.nn.MSELoss(), lambda x, y: tc.mean(tc.square(x - y))])
def test_a_loss_and_its_gradient_count_only_the_rows_that_remain(s, rows, loss_of):
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(rows, 2)), columns=["x", "y"])
    table = s.table(frame)
    table, frame = table[table["x"] > 0.5], frame[frame["x"] > 0.5]
    slope = tc.state("slope", 2.0)
    loss = loss_of(table["x"].values * slope + 1, table["y"].values)
    errors = frame["x"] * 2 + 1 - frame["y"]
    expected = [np.mean(errors**2), np.mean(2 * errors * frame["x"])]
    np.testing.assert_allclose(s.reveal([loss, *tc.gradients(loss, [slope])]), expected, rtol=2e-3)


def test_training_in_batches_ignores_the_dropped_rows(s):
    frame = pd.DataFrame({"x": np.linspace(-1, 1, 41)})
    frame["y"] = np.where(frame["x"] > 0, 3 * frame["x"] + 2, -50)
    table = s.table(frame)
    table = table[table["y"] > 0]
    model = tc.nn.Linear(1, 1)
    optimizer = tc.optim.SGD(model.parameters(), lr=0.3)
    for _ in range(25):
        # In their order, so that some batches hold no row at all.
        for x, y in s.batches(
            [table[["x"]].to_tensor(), table[["y"]].to_tensor()], 8, shuffle=False
        ):
            s.run(tc.Program("step").update(optimizer.minimize(tc.nn.MSELoss()(model(x), y))))
    kept = frame[frame["y"] > 0]
    np.testing.assert_allclose(s.reveal(model(table[["x"]].to_tensor()))[:, 0], kept["y"], atol=0.1)


def test_a_program_that_weighs_by_the_mask_keeps_its_meaning(s, table):
    x, mask = table["a"].values, table.mask
    assert s.reveal((x * mask).sum() / mask.sum()) == pytest.approx(KEPT["a"].mean(), abs=1e-3)
    assert s.reveal(tc.mean(x, where=mask)) == pytest.approx(KEPT["a"].mean(), abs=1e-3)
    rows, present = s.reveal(tc.filter(x, mask))
    assert rows[present].tolist() == KEPT["a"].tolist()


@pytest.mark.parametrize(
    "work",
    [
        tc.sort,
        tc.cumsum,
        tc.argmax,
        tc.prod,
        tc.diff,
        tc.flip,
        tc.shuffle,
        lambda x: x[:5],
        lambda x: tc.nn.BatchNorm1d(1)(x[:, None]),
        lambda x: tc.Program("all").reveal("x", x).explain(),
    ],
)
def test_what_would_count_a_dropped_row_is_refused(table, work):
    with pytest.raises(tc.InputError, match="has dropped"):
        work(table["a"].values)


def test_a_whole_column_has_a_product(s):
    assert s.reveal(tc.prod(s.table({"a": [2, 3, 4, 5]})["a"])) == 120
