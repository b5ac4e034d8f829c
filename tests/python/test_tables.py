"""Tables against pandas, from memory, from files and from daemons."""

import numpy as np
import pandas as pd
import pytest
from conftest import command

import tercet as tc

STAFF = pd.DataFrame(
    {
        "id": ["a1", "b2", "c3", "d4", None, "f6", "g7", "h8"],
        "role": ["nurse", "doctor", "nurse", "Köchin", "nurse", None, "doctor", "nurse"],
        "age": [31, 45, 52, 28, 39, 61, 47, 25],
        "height": [1.75, np.nan, 1.5, 1.625, 1.875, 1.75, 2.0, np.nan],
    }
)
PAY = pd.DataFrame(
    {
        "id": ["h8", "c3", "zz", "b2", None, "g7", "a1", None],
        "salary": [30000.5, 41000.0, 1.0, 90000.25, 2.0, np.nan, 35000.0, 3.0],
        "site": ["east", "west", "east", "east", "west", "west", "north", "east"],
    }
)


@pytest.fixture(params=["frames", "files", "daemons"])
def tables(request, tmp_path):
    frames = {"staff": STAFF, "pay": PAY}
    for name, frame in frames.items():
        frame.to_csv(tmp_path / name, index=False)
    if request.param != "daemons":
        with tc.Session.simulate() as s:
            sources = (
                frames.values() if request.param == "frames" else map(tmp_path.joinpath, frames)
            )
            yield s, *(s.table(source, owner=i) for i, source in enumerate(sources))
        return
    daemons = request.getfixturevalue("daemons")
    for party, name in enumerate(frames):
        daemons.add(party, name, tmp_path / name)
    with tc.Session.connect(daemons.client) as s:
        yield s, s.table("party0:staff"), s.table("party1:pay")


def same(found, expected):
    expected = expected.reset_index(drop=True)
    assert list(found.columns) == list(expected.columns)
    for name in expected:
        cells = [None if pd.isna(cell) else cell for cell in found[name]]
        wanted = [None if pd.isna(cell) else cell for cell in expected[name]]
        assert cells == [
            pytest.approx(x, abs=1e-3) if isinstance(x, float) else x for x in wanted
        ], name


def test_statistics_skip_missing_cells_and_have_ddof_one(tables):
    s, staff, _ = tables
    names = "count sum mean var std min max median".split()
    found = s.reveal({name: getattr(staff[" Height"], name)() for name in names})
    assert found == pytest.approx({x: getattr(STAFF["height"], x)() for x in names}, abs=1e-4)
    for name in ("corr", "cov"):
        expected = getattr(STAFF["age"], name)(STAFF["height"])
        assert s.reveal(getattr(staff["age"], name)(staff["height"])) == pytest.approx(
            expected, abs=1e-3
        )


def test_filters_and_computed_columns(tables):
    s, staff, _ = tables

    def work(t):
        t = t.assign(ratio=t["age"] / t["height"], filled=t["height"].fillna(9) - 1)
        return t[(t["role"] != "doctor") & ~(t["height"] > 1.8) | t["id"].isin(["g7", "x"])]

    same(s.reveal(work(staff)), work(STAFF))
    same(s.reveal(staff.dropna()), STAFF.dropna())
    assert s.reveal(staff["age"][staff["height"].isna()]).tolist() == [45, 25]
    assert s.reveal(staff[staff["age"] > 99]).empty


def test_a_string_is_one_text_and_not_its_letters(tables):
    s, staff, _ = tables
    assert s.reveal(staff[staff["id"].isin("g7")])["id"].tolist() == ["g7"]
    assert tc.text_keys("abc").tolist() == tc.text_keys(["abc"]).tolist()
    assert len(tc.Dictionary("abc")) == 1


@pytest.mark.parametrize("how", ["inner", "left"])
def test_joins_match_no_missing_key(tables, how):
    s, staff, pay = tables
    expected = STAFF.merge(PAY.dropna(subset="id"), on="id", how=how)
    same(s.reveal(tc.join(staff, pay, on="id", how=how)), expected)


def test_groups_of_a_join(tables):
    s, staff, pay = tables
    joined, expected = tc.join(staff, pay, on="id"), STAFF.merge(PAY.dropna(subset="id"), on="id")
    results = {name: ("salary", name) for name in "count sum mean std min max".split()}
    for by in ("role", ["site", "role"]):
        same(
            s.reveal(joined.groupby(by, min_group=1).agg(**results)),
            expected.groupby(by, as_index=False).agg(**results),
        )


def test_groups_of_stacked_tables_and_by_numbers(s):
    halves = STAFF[:3], STAFF[3:].iloc[:, ::-1]
    staff = tc.concat([s.table(half, owner=i) for i, half in enumerate(halves)])
    same(s.reveal(staff), STAFF)
    same(
        s.reveal(staff.groupby("role", min_group=1).mean()),
        STAFF.groupby("role", as_index=False).mean(numeric_only=True),
    )
    same(
        s.reveal(staff.groupby("height", min_group=1).size()),
        STAFF.groupby("height", as_index=False).size(),
    )
    large = s.reveal(staff.groupby("role", min_group=2)["height"].mean())
    same(large, pd.DataFrame({"role": ["doctor", "nurse"], "height": [None, 5.125 / 3]}))


def test_what_is_opened_shows_neither_a_filtered_row_nor_its_place(s, monkeypatch):
    staff, opened, reveal = s.table(STAFF), [], s.reveal
    monkeypatch.setattr(s, "reveal", lambda x, to: opened.append(reveal(x, to=to)) or opened[-1])
    reveal(staff[staff["age"] == 52])
    assert all(values[0].any() and not values[1:].any() for values in opened[0].values())


def test_pandas_own_dtypes_and_whole_keys(s):
    left = pd.DataFrame(
        {
            "id": [7.0, np.nan, 9.0],
            "big": pd.array([2**60 + 1, None, 3], dtype="Int64"),
            "flag": [True, False, True],
            "kind": pd.Categorical(["x", None, "y"]),
        }
    )
    right = {"id": ["9", "7"], "n": np.array([1, 2], np.uint8)}
    found = s.reveal(tc.join(s.table(left), s.table(right, owner=1), on="id"))
    assert found.values.tolist() == [[7, 2**60 + 1, True, "x", 2], [9, 3, True, "y", 1]]
    assert s.reveal(s.table(left)["big"]).tolist() == [2**60 + 1, None, 3]


def test_a_condition_that_is_known_to_be_false_keeps_nothing(s):
    staff = s.table(STAFF)
    staff = staff.assign(height=lambda t: t["height"].fillna(0))
    assert s.reveal(staff[staff["height"].isna()]["age"].sum()) == 0
    assert s.reveal(staff["height"].isna().sum()) == 0


def test_dates_match_whatever_their_type(s, tmp_path):
    days = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", None, "2020-01-02"]), "n": [1, 2, 3]})
    days.to_csv(tmp_path / "days.csv", index=False)
    left = s.table(days[["day"]])
    others = days.assign(day=days["day"].dt.as_unit("ns")), days.assign(day=days["day"].dt.date)
    for other in (*others, tmp_path / "days.csv"):
        assert s.reveal(tc.join(left, s.table(other), on="day")["n"]).tolist() == [1, 3]
    for day in ("2020-01-02", pd.Timestamp("2020-01-02")):
        assert s.reveal(left["day"] == day).tolist() == [False, False, True]


def test_durations_match_whatever_their_unit(s):
    spans = np.array([86400, 90], "m8[s]")
    left = s.table({"span": spans})
    fine = spans.astype("m8[ns]")
    for other in (fine, list(fine), spans.tolist(), list(pd.to_timedelta(spans))):
        right = s.table({"span": other, "n": [1, 2]})
        assert s.reveal(tc.join(left, right, on="span")["n"]).tolist() == [1, 2]


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[ns]"])
@pytest.mark.parametrize("start", [0, 1000])
def test_times_a_nanosecond_apart_differ(s, dtype, start):
    times = pd.Series(np.array([start, start + 1, start + 2], dtype))
    assert s.reveal(s.table({"time": times})["time"] == times[1]).tolist() == [False, True, False]


def test_months_match_years_and_not_a_time_matches_nothing(s):
    table = s.table({"span": np.array([12, 1], "m8[M]"), "word": ["Na", "NaT"]})
    assert s.reveal(table["span"] == np.timedelta64(1, "Y")).tolist() == [True, False]
    for nothing in (np.datetime64("NaT", "s"), pd.NaT):
        assert not s.reveal(table["word"] == nothing).any()


def test_a_table_is_never_taken_for_a_published_number():
    def body(s):
        columns = {"a": [1]} if s.owns(0) else None
        calls = [lambda: s.publish(0, 7), lambda: s.table(columns, owner=0)]
        for own, other in (calls, calls[::-1]):
            with pytest.raises(tc.PeerError, match=r"calls Session\.table for party 0"):
                (own if s.owns(0) else other)()

    tc.simulate_parties(body)


def test_groups_by_long_numbers_and_of_small_spreads(s):
    frame = pd.DataFrame({"account": [9876543210.5, -0.25, 9876543210.25] * 2})
    frame["x"] = [1e6, 5, 7, 1e6 + 2**-9, 5 + 2**-8, 7]
    found = s.reveal(s.table(frame).groupby("account", min_group=1).std())
    expected = frame.groupby("account", as_index=False).std()
    np.testing.assert_allclose(found, expected, rtol=0, atol=3e-5)


@pytest.mark.parametrize("base", [9e4, -9e6 - 0.5, 9e9, 9 * 10**12])
def test_a_groups_mean_keeps_the_digits_of_large_values(s, base):
    frame = pd.DataFrame({"g": [1, 1, 1, 2, 3, 3], "w": base + np.array([0, 3, 9, 0, 0, 1])})
    found = s.reveal(s.table(frame).groupby("g", min_group=1).mean())["w"]
    np.testing.assert_allclose(found - base, [4, 0, 0.5], rtol=0, atol=5e-5 + 1e-11 * abs(base))


def test_groups_of_text_keep_their_order_or_are_refused(s):
    sizes = s.table(STAFF).groupby("role", min_group=1).size()
    more = sizes.assign(twice=2 * sizes["size"]).rename(columns={"role": "job"})
    assert s.reveal(more[["twice", "job"]])["twice"].tolist() == [2, 4, 8]
    with pytest.raises(tc.InputError, match="keys"):
        s.reveal(sizes["size"])


def test_numpys_functions_work_on_columns(s):
    def work(t):
        return t.assign(
            a=np.log(t["height"]),
            b=np.float64(2) / t["height"],
            c=np.int64(40) < t["age"],
            d=np.maximum(t["height"], 1.7),
            e=t["age"].clip(30, 50),
        )

    same(s.reveal(work(s.table(STAFF))), work(STAFF))


def test_mistakes_are_refused(s):
    staff, pay = s.table(STAFF), s.table(PAY, owner=1)
    for mistake, words in [
        (lambda: staff["wage"], "'age'"),
        (lambda: staff["age"] + pay["salary"], "different tables"),
        (lambda: staff["role"].mean(), "text"),
        (lambda: staff["age"] == "31", "compared"),
        (lambda: tc.concat([staff, pay]), "not the same"),
        (lambda: tc.concat([staff, pay], axis=1), "share a column"),
        (lambda: tc.join(staff, staff, on="id"), "'role'"),
        (lambda: s.table(STAFF, bounds={"age": (0, 40)})["age"].sum(), "'age'.*bounds"),
        (lambda: s.table(STAFF, bounds={"aged": (0, 40)}), "'aged'"),
        (lambda: s.table([1, 2]), "DataFrame"),
    ]:
        with pytest.raises(tc.InputError, match=words):
            mistake()
    with pytest.raises(tc.RangeError, match="join"):
        s.reveal(tc.join(staff, tc.concat([pay, pay]), on="id")["salary"].sum())
    with pytest.raises(tc.LimitError, match="max_categories"):
        s.reveal(s.table(STAFF, max_categories=2)["role"])


def test_each_party_brings_only_its_own_table(tmp_path):
    PAY.to_csv(tmp_path / "pay.csv", index=False)

    def body(s):
        staff = s.table(STAFF if s.party == 0 else None, owner=0)
        pay = s.table(tmp_path / "pay.csv" if s.party == 1 else None, owner=1)
        roles = tc.join(staff, pay, on="id").groupby("role", min_group=1)
        return s.reveal(roles["salary"].sum(), to=2)

    first, second, third = tc.simulate_parties(body)
    assert first is None and second is None
    assert third.values.tolist() == [["doctor", 90000.25], ["nurse", 106000.5]]


def test_three_parties_can_wait_for_each_other_in_a_columns_first_use():
    def body(s):
        def table():
            return s.table({"x": [1.0, None, 2.0]} if s.owns(0) else None, owner=0)

        return s.reveal([table()["x"].sum(), table().to_tensor()], to=1), s.reveal(table(), to=1)

    (total, cells), whole = tc.simulate_parties(body)[1]
    assert total == 3
    assert cells.tolist() == [[1], [0], [2]]
    assert whole["x"].dropna().tolist() == [1, 2]


def test_parties_that_use_different_tables_are_told_so():
    def body(s):
        a, b = (s.table({"x": [x, x]} if s.owns(0) else None, owner=0) for x in (1.0, 10.0))
        with pytest.raises(tc.PeerError, match=r"table 2\['x'\]"):
            s.reveal((b if s.owns(0) else a)["x"].sum(), to=1)

    tc.simulate_parties(body)


def test_an_upload_is_a_table_of_numbers(daemons, tmp_path):
    STAFF[["age"]].to_csv(tmp_path / "ages.csv", index=False)
    command("share", tmp_path / "ages.csv", "--name", "ages", "--config", daemons.client)
    with tc.Session.connect(daemons.client) as s:
        ages = s.table("client:ages")
        found = s.reveal([ages["age"].std(), ages["age"].count(), ages.to_tensor().sum()])
        assert found == pytest.approx([STAFF["age"].std(), 8, 328], abs=1e-3)
        assert s.reveal(ages.groupby("age", min_group=1).size())["size"].tolist() == [1] * 8
        with pytest.raises(tc.InputError, match="client:ages"):
            s.table("client:agse")


def test_groups_of_fewer_than_five_rows_are_left_out_by_default():
    frame = pd.DataFrame({"ward": ["a"] * 5 + ["b"] * 4, "age": range(9)})
    with tc.Session.simulate() as s:
        found = s.reveal(s.table(frame).groupby("ward").mean())
    assert found.to_dict("list") == {"ward": ["a"], "age": [2]}


@pytest.mark.parametrize("stacked", [False, True])
def test_the_rows_that_a_join_gives_one_person_count_once(stacked):
    visits = pd.DataFrame(
        {
            "id": [0] * 5 + [1, 2, 3, 4, 5, 5] + [1, 2, 3, 4, 4, 6],
            "ward": ["alone"] * 5 + ["five"] * 6 + ["four incomes"] * 6,
        }
    )
    incomes = pd.DataFrame({"id": range(7), "income": [91234, 10, 20, 30, 40, 70, None]})
    with tc.Session.simulate() as s:
        right = s.table(incomes, owner=1)
        parts = [visits[::2], visits[1::2]] if stacked else [visits]
        joined = tc.concat([tc.join(s.table(part), right, on="id") for part in parts])
        found = s.reveal(joined.groupby("ward", min_group=5)["income"].mean())
    wards = ["alone", "five", "four incomes"]
    same(found, pd.DataFrame({"ward": wards, "income": [None, 40, None]}))


def test_a_join_to_a_list_of_wards_hides_no_column_of_the_patients():
    patients = pd.DataFrame({"ward": ["a"] * 5 + ["b"] * 6, "age": range(11)})
    wards = pd.DataFrame({"ward": ["a", "b"], "beds": [20, 30]})
    with tc.Session.simulate() as s:
        joined = tc.join(s.table(patients), s.table(wards, owner=1), on="ward")
        found = s.reveal(joined.groupby("ward").mean())
    same(found, pd.DataFrame({"ward": ["a", "b"], "age": [2, 7.5], "beds": [None, None]}))
