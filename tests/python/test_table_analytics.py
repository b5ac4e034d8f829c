"""describe, train and predict on tables, against pandas, statsmodels and the command line."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from conftest import command

import tercet as tc

RANDOM = np.random.default_rng(5)
ROWS = 300
PEOPLE = pd.DataFrame(
    {
        "id": [f"p{i}" for i in range(ROWS)],
        "age": RANDOM.integers(18, 90, ROWS),
        "dose": RANDOM.lognormal(-18, 1, ROWS),
        "site": RANDOM.choice(["east", "north", "west"], ROWS),
    }
)
RESULTS = pd.DataFrame(
    {
        "id": PEOPLE["id"],
        "time": 1.7e9 + RANDOM.normal(size=ROWS),
        "income": RANDOM.lognormal(10, 1, ROWS),
    }
)
SIGNAL = 0.03 * PEOPLE["age"] + 2e7 * PEOPLE["dose"] + (PEOPLE["site"] == "west") - 2.5
RESULTS["y"] = SIGNAL + RANDOM.normal(size=ROWS)
RESULTS["ill"] = (RESULTS["y"] > 0).astype(int)
RESULTS["grade"] = pd.cut(RESULTS["y"], [-99, -0.5, 0.5, 99], labels=["low", "mid", "high"]).astype(
    str
)
RESULTS.loc[::17, "income"] = None
RESULTS = RESULTS.sample(280, random_state=1).reset_index(drop=True)
JOINED = PEOPLE.merge(RESULTS, on="id")
ORDER = ["count", "mean", "std", "min", "max", "median"]


@pytest.fixture
def files(tmp_path):
    for name, frame in {"people.csv": PEOPLE, "results.csv": RESULTS}.items():
        frame.to_csv(tmp_path / name, index=False)
    return tmp_path / "people.csv", tmp_path / "results.csv"


@pytest.fixture(params=["frames", "files"])
def joined(s, files, request):
    sources = files if request.param == "files" else (PEOPLE, RESULTS)
    return tc.join(*(s.table(x, owner=i) for i, x in enumerate(sources)), on="id")


def assert_fits(found, expected):
    """To 2% of a standard error."""
    names = {"Intercept": "(intercept)", "site[T.north]": "site=north", "site[T.west]": "site=west"}
    coefficients = found.coefficients.set_index("input")["coefficient"]
    assert len(coefficients) == len(expected.params) and found.training.rows == expected.nobs
    for name, value in expected.params.items():
        assert abs(coefficients[names.get(name, name)] - value) < 0.02 * expected.bse[name], name


def test_describe_is_exact_on_a_filtered_join(s, joined):
    found = tc.describe(s, joined[joined["age"] > 30], by="site", stats=["min", "max", "median"])
    kept = JOINED[JOINED["age"] > 30]
    assert found["site"].dropna().unique().tolist() == ["east", "north", "west"]
    assert len(found) == 4 * 6
    for row in found.to_dict("records"):
        rows = kept if pd.isna(row["site"]) else kept[kept["site"] == row["site"]]
        cells = rows[row["column"]]
        expected = cells.agg(ORDER).to_dict() | {"std": (cells - cells.median()).std()}
        assert {x: row[x] for x in ORDER} == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize("bits", [1, 11, 16, 32, 40])
def test_describe_is_exact_on_computed_columns(s, bits):
    step = 2.0**-bits
    frame = pd.DataFrame(
        {"x": RANDOM.integers(-(2**52), 2**52, 40) * step, "n": RANDOM.integers(-9, 9, 40)}
    )
    frame.loc[3, "x"] = None

    def work(t):
        return t.assign(x=-t["x"], big=t["n"] * (2**57 + 1), few=t["n"] % 2 - 1, sign=t["n"] > 0)

    table, frame = work(s.table(frame, fraction_bits=bits)), work(frame)
    for by in ("few", "sign"):
        found = tc.describe(s, table, by=by, stats=ORDER)
        assert found[by].dropna().unique().tolist() == sorted(frame[by].unique())
        for row in found.to_dict("records"):
            rows = frame if pd.isna(row[by]) else frame[frame[by] == row[by]]
            expected = rows[row["column"]].astype(float).agg(ORDER).to_dict()
            assert {x: row[x] for x in ORDER} == pytest.approx(expected, rel=1e-12)


def test_describe_suppresses_small_groups_and_counts_a_persons_copies_once(s):
    visits = pd.DataFrame({"id": [0] * 5 + [1, 2, 3, 4, 5] + [1, 2], "ward": list("aaaaabbbbbcc")})
    incomes = pd.DataFrame({"id": range(6), "income": [91234.0, 10, 20, 30, 40, 50]})
    table = tc.join(s.table(visits), s.table(incomes, owner=1), on="id")
    found = tc.describe(s, table, by="ward", columns="income")
    assert found["ward"].tolist()[1:] == ["b"]
    assert found["mean"].isna().tolist() == [True, False] and found["mean"][1] == 30
    assert tc.describe(s, table[table["ward"] == "a"], columns="income")["count"].isna().all()


def test_describe_refuses_too_many_groups_of_numbers(s):
    table = s.table({"n": range(1002), "x": [1.0] * 1002})
    with pytest.raises(tc.RangeError, match="different values"):
        tc.describe(s, table, by="n")


def test_a_linear_fit_of_derived_columns_is_that_of_statsmodels(s, joined):
    def work(t):
        t = t[t["age"] < 80]
        return t.assign(wealth=np.log(t["income"]), old=(t["age"] > 60) * 1, y=t["y"] * 2 + 1)

    columns = ["age", "dose", "site", "wealth", "old"]
    found = tc.train(s, work(joined), label="y", columns=columns, reveal_model=True)
    expected = smf.ols("y ~ " + " + ".join(columns), work(JOINED)).fit()
    assert_fits(found, expected)
    assert found.r_squared == pytest.approx(expected.rsquared, abs=1e-5)
    assert found.dropped_rows == work(JOINED)["income"].isna().sum()
    assert "how many rows the table has" in found.learned["everyone"]


def test_a_fit_is_the_commands_and_each_loads_the_others(s, joined, files, tmp_path):
    columns = ["age", "dose", "site", "time", "income"]
    found = tc.train(s, joined, label="ill", model="logistic", columns=columns, reveal_model=True)
    found.model.save(s, tmp_path / "from_python")
    flags = ["--key", "id", "--label", "ill", "--model", "logistic", "--columns", ",".join(columns)]
    theirs = json.loads(
        command(
            "train", *files, *flags, "--reveal-model", "--save", tmp_path / "from_cli", "--json"
        )
    )
    ours = found.coefficients.set_index("input")["coefficient"].to_dict()
    assert ours == pytest.approx(
        theirs["coefficients"] | {"(intercept)": theirs["intercept"]}, rel=1e-3
    )

    centred = JOINED.assign(time=JOINED["time"] - 1.7e9, dose=JOINED["dose"] * 1e8)
    expected = smf.logit("ill ~ " + " + ".join(columns), centred).fit(disp=False).predict(centred)
    loaded = tc.TrainedModel.load(s, tmp_path / "from_cli")
    assert (loaded.kind, loaded.label, loaded.features) == ("logistic", "ill", columns)
    for model in (found.model, loaded):
        np.testing.assert_allclose(tc.predict(s, model, joined)["prediction"], expected, atol=2e-4)
    by_key = json.loads(
        command("predict", *files, "--model", tmp_path / "from_python", "--key", "id", "--json")
    )
    predictions = pd.Series(by_key["predictions"], by_key["keys"], dtype=float)[JOINED["id"]]
    np.testing.assert_allclose(predictions, expected, atol=2e-4)


def test_a_dropped_outlier_costs_a_fit_no_digits(s):
    frame = PEOPLE.assign(y=SIGNAL + RANDOM.normal(size=ROWS))
    frame.loc[0, ["age", "dose"]] = [0, 1e19]
    table = s.table(frame)
    found = tc.train(s, table[table["age"] > 0], label="y", columns="dose", reveal_model=True)
    assert_fits(found, smf.ols("y ~ dose", frame[1:]).fit())


def test_a_network_classifies_words(s, joined):
    found = tc.train(
        s, joined, label="grade", model="mlp", columns=["y", "site"], holdout=0.2, epochs=20
    )
    assert found.holdout.rows == 56 and found.holdout.accuracy > 0.8
    predicted = tc.predict(s, found.model, joined[joined["age"] > 50])
    assert list(predicted) == ["prediction", *(f"probability_{x}" for x in ("high", "low", "mid"))]
    assert (predicted["prediction"] == JOINED[JOINED["age"] > 50]["grade"].to_numpy()).mean() > 0.8


def test_categories_that_are_given_or_are_numbers(s):
    frame = JOINED.assign(decade=JOINED["age"] // 30)
    table = s.table(frame)
    options = {
        "label": "y",
        "columns": ["site", "decade"],
        "categorical": "decade",
        "reveal_model": True,
    }
    found = tc.train(s, table, dictionaries={"site": ["west", "east", ""]}, **options)
    inputs = ["site=east", "site=(other)", "decade=1", "decade=2", "(intercept)"]
    assert found.coefficients["input"].tolist() == inputs
    expected = smf.ols("y ~ site + C(decade)", frame).fit().predict(frame)
    np.testing.assert_allclose(tc.predict(s, found.model, table)["prediction"], expected, atol=1e-6)
    with pytest.raises(tc.RangeError, match="site are not in its dictionary"):
        tc.train(s, table, dictionaries={"site": ["west", "east"]}, **options)
    with pytest.raises(tc.RangeError, match="decade are not in its dictionary"):
        tc.predict(s, found.model, s.table(frame.assign(decade=7)))


def test_a_whole_number_is_one_category_with_or_without_its_point(s, tmp_path):
    frame = pd.DataFrame({"c": [1.0] * 20 + [2.0] * 20 + [3.0, 3, 4, 4, 5, 5]})
    frame["y"] = frame["c"].map({1: 10, 2: 20}).fillna(99)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    tables = s.table(frame), s.table(tmp_path / "rows.csv")
    for trained, scored in (tables, tables[::-1]):
        with pytest.warns(UserWarning, match="other"):
            model = tc.train(s, trained, label="y", categorical="c").model
        np.testing.assert_allclose(
            tc.predict(s, model, scored)["prediction"], frame["y"], atol=1e-6
        )
        model.save(s, tmp_path / "model")
        found = command("predict", tmp_path / "rows.csv", "--model", tmp_path / "model", "--json")
        np.testing.assert_allclose(json.loads(found)["predictions"], frame["y"], atol=1e-6)


def test_a_rare_category_is_not_opened(s):
    table = s.table(JOINED.assign(site=["secret clinic", *JOINED["site"][1:]]))
    with pytest.warns(UserWarning, match="too few people share"):
        found = tc.train(s, table, label="y", columns="site", reveal_model=True)
    assert found.coefficients["input"].tolist() == ["site=north", "site=west", "(intercept)"]


@pytest.mark.parametrize("label", ["y", "diagnosis", "code"])
def test_one_persons_category_is_not_opened_after_nested_joins(s, label):
    patients = pd.DataFrame({"id": range(21), "diagnosis": ["rare"] + ["a", "b"] * 10})
    patients["code"] = [7] + [0, 2] * 10
    visits = pd.DataFrame({"visit": range(26), "id": [0] * 6 + list(range(1, 21))})
    events = pd.DataFrame({"visit": range(26), "y": np.sin(np.arange(26))})
    inner = tc.join(s.table(visits), s.table(patients, owner=1), on="id")
    table = tc.join(s.table(events, owner=2), inner, on="visit")
    options = (
        {"columns": "diagnosis"} if label == "y" else {"columns": "y", "model": "mlp", "epochs": 1}
    )
    with pytest.warns(UserWarning, match="too few people share"):
        fit = tc.train(s, table, label=label, reveal_model=True, **options)
    opened = [*fit.coefficients["input"], *tc.predict(s, fit.model, table)]
    assert not {"diagnosis=rare", "probability_rare", "probability_7"} & set(opened)
    assert {"diagnosis=b", "probability_b", "probability_2"} & set(opened)


def test_describe_keeps_an_owners_digits_in_groups_and_beside_integers(s):
    frame = pd.DataFrame({"dose": [1e-6, 2e-6, 0.1] * 5, "x": np.arange(15) * 1e-7})
    table = tc.concat([s.table(frame), s.table({"dose": [3] * 5, "x": [0] * 5}, owner=1)])
    found = tc.describe(s, table, by="dose")
    assert found["dose"].tolist()[1:] == [1e-6, 2e-6, 0.1, 3]
    np.testing.assert_allclose(found["mean"], [5.25e-7, 6e-7, 7e-7, 8e-7, 0], rtol=1e-12)
    assert s.reveal(table.groupby("dose").size())["size"].tolist() == [5] * 4


def test_mistakes_name_the_option_and_no_flag(s, joined):
    visits = s.table({"id": ["p1", "p2"] * 10, "x": np.arange(20.0), "z": np.arange(20) % 3})
    copies = tc.join(visits, s.table(RESULTS, owner=1), on="id")
    for table, options, words in [
        (joined[joined["age"] > 999], {}, "5 people.*lower `min_group`"),
        (copies, {"label": "x", "columns": "z"}, "miss no value.*fewer different keys"),
        (copies, {"columns": "x"}, "fewer different keys.*lower `min_group`"),
        (joined, {"model": "logistic"}, "'y'.*(is no class|not a whole number).*`model` logistic"),
        (joined, {"model": "forest"}, "^`model` is 'forest'"),
        (joined, {"l2": 1}, "^`l2` is for `model` logistic"),
        (
            joined.assign(age=joined["age"] * 1e-22),
            {},
            "too few digits are left of 'age'.*scale it up",
        ),
        (joined.assign(age=joined["age"] + 1), {"categorical": "age"}, "'age' was computed"),
    ]:
        with pytest.raises(tc.InputError, match=words):
            tc.train(s, table, **{"label": "y", "columns": "age", **options})


@pytest.mark.parametrize("model", ["linear", "mlp"])
def test_under_join_only_the_recipient_learns_the_results(model):
    def body(s):
        tables = (
            s.table(x if s.owns(i) else None, owner=i) for i, x in enumerate((PEOPLE, RESULTS))
        )
        table = tc.join(*tables, on="id")
        with pytest.raises(tc.InputError, match="who learns"):
            tc.describe(s, table)
        fit = tc.train(
            s, table, label="y", model=model, columns=["age", "site"], reveal_model=True, to=2
        )
        return tc.describe(s, table, by="site", to=2), fit, tc.predict(s, fit.model, table, to=2)

    *others, (figures, fit, predictions) = tc.simulate_parties(body)
    for nothing, blind, none in others:
        assert nothing is None and none is None and blind.coefficients is None
        assert np.isnan(blind.training.loss) and not blind.layers and blind.r_squared is None
    assert figures["mean"][0] == pytest.approx(JOINED["age"].mean(), rel=1e-12)
    errors = predictions["prediction"] - JOINED["y"]
    assert np.mean(errors**2) == pytest.approx(fit.training.loss, rel=1e-3)
    assert fit.learned["parties"][:2] == [[], []] and fit.learned["caller"] == []


def test_on_daemons(daemons, files):
    for party, path in enumerate(files):
        daemons.add(party, "rows", path)
    with tc.Session.connect(daemons.client) as s:
        table = tc.join(s.table("party0:rows"), s.table("party1:rows"), on="id")
        assert tc.describe(s, table, columns="dose")["mean"][0] == pytest.approx(
            JOINED["dose"].mean(), rel=1e-12, abs=0
        )
        found = tc.train(s, table, label="y", columns=["age", "site"], reveal_model=True)
        assert_fits(found, smf.ols("y ~ age + site", JOINED).fit())
        found.model.save(s, "risk")
    assert "risk" in command("datasets", "list", "--config", daemons.client)


@pytest.mark.parametrize("first", [["7,10", "7.0,20"], ["7.0,20", "7,10"]])
def test_one_person_whose_keys_meet_different_texts_is_not_left_over_from_the_whole(
    first, tmp_path
):
    files = {
        "p.csv": ["id,x", *first, "1,1", "2,2"],
        "q.csv": ["id,y", *(f"{i},0" for i in range(1, 9))],
        "r.csv": ["id,g", "1,a", "2,a", "7,a", "7.0,b", *(f"{x},a" for x in "pqrstuvwxyz")],
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    with tc.Session.simulate() as s:
        table = tc.join(*(s.table(tmp_path / name) for name in files), on="id")
        found = tc.describe(s, table, columns="x", by="g", min_group=3)
    assert found["g"].tolist()[1:] == ["a"]
    assert pd.isna(found["mean"][0])
    assert found["mean"][1] == pytest.approx(13 / 3)
