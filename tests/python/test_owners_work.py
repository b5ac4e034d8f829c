"""Tables of whole files, whose owners do some of the work, against pandas and statsmodels."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from conftest import command

import tercet as tc

RANDOM = np.random.default_rng(11)


def visits(rows):
    frame = pd.DataFrame(
        {
            "id": [f"p{i}" for i in RANDOM.integers(0, 40, rows)],
            "a": RANDOM.normal(1e6, 1, rows),
            "b": RANDOM.lognormal(-9, 1, rows),
            "site": RANDOM.choice(["east", "west"], rows),
            "ward": RANDOM.choice(["x", "y"], rows),
        }
    )
    frame.loc[::11, "b"] = None
    return frame


def people(first, last):
    ids = [f"p{i}" for i in range(first, last)]
    return pd.DataFrame({"id": ids, "c": RANDOM.normal(size=len(ids)) * (1 + 100 * first)})


FRAMES = [
    visits(120),
    visits(90),
    people(0, 15),
    people(15, 32),
    pd.DataFrame({"c": RANDOM.normal(size=120)}),
]
SWAP = {"a": "b", "b": "a", "site": "ward", "ward": "site"}
SHAPES = {
    "stack": lambda t, concat, join: concat([t[0], t[1]]),
    "one file twice": lambda t, concat, join: concat([t[0], t[0].rename(columns=SWAP)]),
    "side by side": lambda t, concat, join: concat([t[0], t[4]], axis=1),
    "join": lambda t, concat, join: join(t[0], t[3]),
    "join of stacks": lambda t, concat, join: join(concat(t[:2]), concat(t[2:4])),
    "stack of joins": lambda t, concat, join: concat([join(t[0], t[2]), join(t[1], t[3])]),
    "stack with a filter": lambda t, concat, join: concat([t[0], t[1][t[1]["site"] == "east"]]),
}


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("owners")
    for i, frame in enumerate(FRAMES):
        frame.to_csv(folder / f"{i}.csv", index=False)
    return [folder / f"{i}.csv" for i in range(len(FRAMES))]


def built(s, paths, shape):
    tables = [s.table(x if s.owns(i % 3) else None, owner=i % 3) for i, x in enumerate(paths)]
    return SHAPES[shape](tables, tc.concat, lambda a, b: tc.join(a, b, on="id"))


def expected(shape):
    whole = SHAPES[shape](FRAMES, pd.concat, lambda a, b: a.merge(b, on="id"))
    return whole.reset_index(drop=True)


def assert_describes(found, whole):
    assert len(found) == 3 * len(whole.select_dtypes("number").columns)
    for row in found.to_dict("records"):
        rows = whole if pd.isna(row["site"]) else whole[whole["site"] == row["site"]]
        figures = rows[row["column"]].agg(["count", "mean", "max"]).to_dict()
        assert {x: row[x] for x in figures} == pytest.approx(figures, rel=1e-12, abs=0)


@pytest.mark.parametrize("shape", sorted(set(SHAPES) - {"one file twice"}))
def test_describe(s, paths, shape):
    found = tc.describe(s, built(s, paths, shape), by="site", stats=["max"])
    assert_describes(found, expected(shape))


def test_describe_asks_each_file_for_its_own_names(s, paths):
    found = tc.describe(s, built(s, paths, "one file twice"), by="site", columns="a")
    means = expected("one file twice").groupby("site")["a"].mean()
    assert found["site"][1:].tolist() == means.index.tolist()
    assert found["mean"][1:].tolist() == pytest.approx(means.tolist(), rel=1e-12, abs=0)


@pytest.mark.parametrize("shape", SHAPES)
def test_train_and_predict(s, paths, shape):
    table, whole = built(s, paths, shape), expected(shape)
    features = [x for x in ("c", "site", "b") if x in whole]
    if shape == "one file twice":
        features.remove("site")
    found = tc.train(s, table, label="a", columns=features)
    fit = smf.ols("a ~ " + " + ".join(features), whole).fit()
    assert found.training.rows == fit.nobs
    assert found.training.loss == pytest.approx(fit.ssr / fit.nobs, rel=1e-6)
    predictions = tc.predict(s, found.model, table)["prediction"]
    np.testing.assert_allclose(predictions, fit.predict(whole), rtol=0, atol=1e-4 * fit.scale**0.5)


def test_the_rows_of_one_key_are_one_person(s, paths):
    whole = expected("join")
    most = whole.dropna()["id"].nunique()
    assert whole["b"].count() > most + 1
    for least, shown in [(most, True), (most + 1, False)]:
        found = tc.describe(s, built(s, paths, "join"), columns="b", min_group=least)
        assert found["mean"].notna().tolist() == [shown]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("others", "count"), [(4, None), (5, 25), (0, 20)])
def test_the_whole_is_shown_if_enough_people_are_outside_the_groups(
    s, tmp_path, step, others, count
):
    wards = ["D"] * 20 + [None, "A", "B", None, "C"][:others]
    rows = pd.DataFrame({"id": [*range(20), *range(others)], "ward": wards, "cost": 1.5})[::step]
    files = tmp_path / "rows.csv", tmp_path / "people.csv"
    rows.to_csv(files[0], index=False)
    pd.DataFrame({"id": range(20), "age": 1}).to_csv(files[1], index=False)
    joined = tc.join(s.table(files[0]), s.table(files[1], owner=1), on="id")
    for table, key in [(joined, None), (s.table(rows), "id")]:
        found = tc.describe(s, table, by="ward", columns="cost", key=key)["count"]
        assert [None if pd.isna(x) else x for x in found] == [count, 20]


def test_a_key_counts_the_people_of_stacked_tables(s, paths):
    table, most = built(s, paths, "stack"), expected("stack").dropna()["id"].nunique()
    assert tc.train(s, table, label="a", key="id", min_group=5).model.features == [
        "b",
        "site",
        "ward",
    ]
    tc.train(s, table, label="a", columns="b", key="id", min_group=most)
    with pytest.raises(tc.InputError, match="fewer different keys"):
        tc.train(s, table, label="a", columns="b", key="id", min_group=most + 1)


def test_totals_cost_the_same_however_many_rows_there_are(s, paths):
    def sent(path):
        table = s.table(path)
        before = s.cost.bytes
        tc.describe(s, table, columns="c")
        return s.cost.bytes - before

    assert sent(paths[2]) == sent(paths[4])


def test_a_row_without_a_partner_changes_no_fit(s, tmp_path):
    x = RANDOM.normal(size=60)
    left = pd.DataFrame({"id": range(60), "x": x, "kind": ["a", "b"] * 30})
    right = pd.DataFrame({"id": range(60), "y": (x > 0) * 1.0})
    left.loc[60], right.loc[60] = (70, 1e16, "c"), (80, 0.5)
    files = tmp_path / "left.csv", tmp_path / "right.csv"
    left.to_csv(files[0], index=False)
    right.to_csv(files[1], index=False)
    table = tc.join(s.table(files[0]), s.table(files[1], owner=1), on="id")

    fit = tc.train(s, table, label="y", model="mlp", epochs=40)
    predictions = tc.predict(s, fit.model, table)["prediction"]
    assert np.mean((predictions > 0.5) == (x > 0)) == fit.training.accuracy > 0.8
    assert "which file has a cell that cannot be used, if any" in fit.learned["everyone"]

    assert fit.model.features == ["x", "kind"]
    assert tc.describe(s, table)["column"].tolist() == ["x", "y"]

    fit.model.save(s, tmp_path / "model")
    words = "predict", *files, "--key", "id", "--model", tmp_path / "model", "--json"
    *found, unmatched = json.loads(command(*words))["predictions"]
    assert unmatched is None and found == pytest.approx(predictions.tolist(), abs=1e-3)
    left.loc[3, "kind"] = "d"
    left.to_csv(files[0], index=False)
    assert "row 4" in command(*words, status=2)

    def report():
        flags = "--key", "id", "--label", "y", "--columns", "kind", "--model", "mlp", "--json"
        return json.loads(command("train", *files, *flags))

    assert report()["classes"] == [0, 1]
    right.loc[0, "y"] = 0.5
    right.to_csv(files[1], index=False)
    assert not report().get("classes")


def test_under_join(paths):
    def body(s):
        with pytest.raises(tc.InputError, match="not a whole number|was refused"):
            tc.train(s, built(s, paths, "stack"), label="b", columns="a", model="logistic", to=1)
        return tc.describe(s, built(s, paths, "join of stacks"), by="site", stats=["max"], to=1)

    assert_describes(tc.simulate_parties(body)[1], expected("join of stacks"))


def test_a_key_counts_people_although_it_is_part_of_a_joins_key(s):
    days = pd.DataFrame({"id": ["p1", "p2"] * 5, "day": np.repeat(range(5), 2)})
    table = tc.join(s.table(days.assign(x=1.5)), s.table(days, owner=1), on=["id", "day"])
    assert tc.describe(s, table)["count"].tolist() == [10]
    assert tc.describe(s, table, key="id")["count"].isna().tolist() == [True]
