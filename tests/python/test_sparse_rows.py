"""Totals by id: an embedding's gradient, and groups of one owner's column."""

import numpy as np
import pandas as pd
import pytest

import tercet as tc

in_both_precisions = pytest.mark.parametrize("options", [{"fraction_bits": 16}, {}])


@in_both_precisions
@pytest.mark.parametrize("secret", [False, True])
@pytest.mark.parametrize("ids", [[3], [7, 7, 7], [[0, 39, 5], [5, 5, 1]], list(range(40)) * 2])
def test_a_step_moves_just_the_rows_that_were_looked_up(s, options, secret, ids):
    rng = np.random.default_rng(0)
    start, ids = rng.integers(-99, 99, (40, 3)) / 8, np.array(ids)
    weights, more = rng.integers(-99, 99, (*ids.shape, 3)) / 8, np.array([5, 2])
    slopes = np.zeros_like(start)
    np.add.at(slopes, ids, weights / weights.size)
    np.add.at(slopes, more, 2 * start[more] / 6)

    table = tc.state("table", start, **options)
    looked_up = tc.take(table, s.share(ids) if secret else ids, axis=0)
    loss = tc.mean(looked_up * s.share(weights, **options)) + tc.mean(table[more] ** 2)
    s.run(tc.Program("step").update(tc.optim.SGD([table], lr=0.3).minimize(loss)))
    found = s.reveal(table)
    error = 2**-14 if options else 1e-9
    np.testing.assert_allclose(found, start - 0.3 * slopes, rtol=0, atol=error)
    np.testing.assert_array_equal(found[slopes == 0], start[slopes == 0])


def test_the_rows_of_a_repeated_id_are_rounded_once(s):
    table = tc.state("table", np.zeros((2000, 50)), fraction_bits=16)
    weights = s.share(np.ones((1000, 50)), fraction_bits=16)
    (slopes,) = tc.gradients(tc.sum(table[np.arange(1000) % 2] * weights), [table])
    np.testing.assert_allclose(s.reveal(slopes / 7)[:2], 500 / 7, rtol=0, atol=2**-16)


@pytest.mark.parametrize("ids", [[1], [2, 1, 1]])
def test_a_row_that_a_step_would_overflow_is_refused(s, ids):
    table = tc.state("table", np.full((9, 2), 7e13), fraction_bits=16)
    weights = tc.input("weights", (len(ids), 2), owner=0, fraction_bits=16)
    (slopes,) = tc.gradients(tc.sum(tc.take(table, np.array(ids), axis=0) * weights), [table])
    step = tc.Program("step").update([(table, table - slopes)])
    s.feed(weights, np.full(weights.shape, 1e12))
    s.run(step)
    expected = 7e13 - 1e12 * np.bincount(ids, minlength=9)
    np.testing.assert_array_equal(s.reveal(table)[:, 1], expected)
    s.feed(weights, np.full(weights.shape, -3e12))
    with pytest.raises(tc.RangeError, match="beyond"):
        s.run(step)


def step_cost(rows, ids):
    with tc.Session.simulate(seed=1) as s:
        words = tc.nn.Embedding(rows, 32)
        found = words(np.random.default_rng(0).integers(0, rows, ids))
        optimizer = tc.optim.SGD(words.parameters(), lr=0.1)
        s.run(tc.Program("step").update(optimizer.minimize(tc.mean(found * found))))
        return s.cost.bytes, s.cost.rounds


def test_an_embedding_with_public_ids_costs_in_proportion_to_those():
    assert step_cost(30_000, 64) == step_cost(3000, 64) == (160_160, 13)
    assert step_cost(30_000, 640) == (726_688, 13)


def owners_frames(rows, groups):
    rng = np.random.default_rng(rows)
    keys = pd.DataFrame({"site": [f"site {i}" for i in rng.integers(0, groups, rows)]})
    values = pd.DataFrame({"x": rng.integers(-800, 800, rows) / 8, "n": rng.integers(-9, 9, rows)})
    keys.loc[3::11, "site"] = None
    values.loc[2::5, "x"] = np.nan
    return keys, values.assign(flag=rng.random(rows) < 0.5)


@in_both_precisions
@pytest.mark.parametrize(("rows", "groups", "owner"), [(1, 1, 0), (9, 900, 1), (300, 12, 2)])
@pytest.mark.parametrize("filtered", [False, True])
def test_groups_of_an_owners_text(s, tmp_path, options, rows, groups, owner, filtered):
    keys, values = owners_frames(rows, groups)
    keys.assign(row=1).to_csv(tmp_path / "keys.csv", index=False)
    # With no slot to spare, from a frame and from a file.
    source = tmp_path / "keys.csv" if filtered else keys
    sites = s.table(source, owner=owner, max_categories=keys["site"].nunique())[["site"]]
    table = tc.concat([sites, s.table(values, owner=1, **options)], axis=1)
    frame = pd.concat([keys, values], axis=1)
    if filtered:
        table, frame = (t[(t["n"] != 0) & (t["site"] != "site 4")] for t in (table, frame))
    wanted = {
        f"{name} of {column}": (column, name)
        for column in ("x", "n")
        for name in ("count", "sum", "mean", "min", "max", "std")
    } | {"flags": ("flag", "sum")}
    found = s.reveal(table.groupby("site", min_group=1).agg(**wanted))
    expected = frame.groupby("site", as_index=False).agg(**wanted)
    assert found["site"].tolist() == expected["site"].tolist()
    for name in wanted:
        np.testing.assert_allclose(
            found[name].astype(float), expected[name], atol=1e-3 if options else 1e-9, err_msg=name
        )

    sizes = frame.groupby("site").size()
    large = s.reveal(table.groupby("site", min_group=22).size())
    assert dict(zip(large["site"], large["size"], strict=True)) == dict(sizes[sizes >= 22])


def test_too_many_texts_to_group_by_are_refused(s):
    table = s.table({"site": list("abc"), "x": [1, 2, 3]}, max_categories=2)
    with pytest.raises(tc.LimitError, match="max_categories"):
        s.reveal(table.groupby("site", min_group=1).sum()["x"].sum())


@pytest.mark.parametrize(
    ("options", "cost"), [({"fraction_bits": 16}, (7_480_443, 85)), ({}, (14_314_423, 58))]
)
@pytest.mark.parametrize("groups", [2, 50])
def test_the_cost_of_a_mean_of_100_000_rows_by_an_owners_text(s, options, cost, groups):
    keys, values = owners_frames(100_000, groups)
    sites = s.table(keys, owner=0, max_categories=50)
    table = tc.concat([sites, s.table(values, owner=1, **options)], axis=1)
    s.reveal(table.groupby("site")["x"].mean())
    assert (s.cost.bytes, s.cost.rounds) == cost


def test_explain_foretells_what_an_owners_groups_cost(s):
    keys, values = owners_frames(1001, 5)
    table = tc.concat([s.table(keys, max_categories=7), s.table(values, owner=1)], axis=1)
    means = table.groupby("site")["x"].mean()
    explanation = tc.explain(means)
    s.reveal(means)
    # The slots, the values and their flags, and eight labels.
    sharing = 1001 * (8 + 31 + 8) + 8 * 21 * 8
    assert (s.cost.bytes, s.cost.rounds) == (explanation.bytes + sharing, explanation.rounds + 1)
