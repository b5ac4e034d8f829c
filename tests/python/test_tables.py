"""Tables against pandas, from memory, from files and from daemons."""

import itertools
import json
import operator
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from conftest import command, running_daemons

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
    for unordered in (s.reveal, lambda t: t.to_tensor(), lambda t: tc.concat([t, t])):
        with pytest.raises(tc.InputError, match="keys"):
            unordered(sizes[["size"]])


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
        (lambda: s.reveal(s.table(STAFF, bounds={"age": (0, 40)})["age"]), "'age'.*bounds"),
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

        cells = table().dropna().to_tensor()
        return s.reveal([table()["x"].sum(), cells], to=1), s.reveal(table(), to=1)

    (total, cells), whole = tc.simulate_parties(body)[1]
    assert total == 3
    assert cells.tolist() == [[1], [2]]
    assert whole["x"].dropna().tolist() == [1, 2]


def test_parties_that_use_different_tables_are_told_so():
    def body(s):
        a, b = (s.table({"x": [x, x]} if s.owns(0) else None, owner=0) for x in (1.0, 10.0))
        with pytest.raises(tc.PeerError, match=r"table 2/x"):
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
    same(found, pd.DataFrame({"ward": ["five", "four incomes"], "income": [40, None]}))


def test_a_filter_on_one_persons_copies_shows_none_of_her_own_rows(s):
    visits = s.table(
        {"id": [0] * 5 + [1, 2, 3, 4, 5], "ward": list("aaaaabbbbb"), "days": range(10)}
    )
    joined = tc.join(visits, s.table({"id": range(6), "ill": [True] * 6}, owner=1), on="id")
    found = s.reveal(joined[joined["ill"]].groupby("ward")["days"].mean())
    same(found, pd.DataFrame({"ward": ["b"], "days": [7.0]}))


def test_people_with_several_whole_keys_are_told_apart(s):
    frame = pd.DataFrame({"a": [8, 6, 4, 2, 0], "b": range(5), "g": 1})
    left = s.table(frame)
    right = s.table(frame[["a", "b"]].assign(x=[1, 2, 3, 4, 5]), owner=1)
    joined = tc.join(left.assign(a=left["a"] + 0, b=left["b"] + 0), right, on=["a", "b"])
    assert s.reveal(joined.groupby("g")["x"].sum())["x"].tolist() == [15]


def test_too_many_nested_stacks_are_refused(s):
    table = s.table({"x": [1]})
    with pytest.raises(tc.LimitError, match="one concat"):
        for _ in range(1001):
            table = tc.concat([table])
    assert s.reveal(table["x"].sum()) == 1


def test_a_list_of_wards_is_joined_after_the_grouping(s):
    patients = s.table({"ward": ["a"] * 5 + ["b"] * 6, "age": range(11)})
    wards = s.table({"ward": ["a", "b"], "beds": [20, 30]}, owner=1)
    found = s.reveal(tc.join(patients.groupby("ward").mean(), wards, on="ward"))
    same(found, pd.DataFrame({"ward": ["a", "b"], "age": [2, 7.5], "beds": [20, 30]}))


@pytest.mark.parametrize("bits", [8, 16, 28])
@pytest.mark.parametrize("wide", [1e5 * np.arange(6), 1e9 + np.arange(6), np.arange(6) * 10**8])
def test_a_groups_spread_does_not_depend_on_the_others(s, wide, bits):
    narrow = np.arange(6) if wide.dtype == int else np.arange(6) / 8
    frame = pd.DataFrame({"g": [0] * 6 + [1] * 6 + [2] * 2, "v": [*wide, *narrow, 3, 3]})
    found = s.reveal(s.table(frame, fraction_bits=bits).groupby("g", min_group=1).std())
    np.testing.assert_allclose(
        found["v"], frame.groupby("g")["v"].std(), 1e-5, 3 * 2.0**-bits + 5e-5
    )


def test_a_missing_bound_is_no_bound_and_a_missing_value_is_in_a_list_with_one(s):
    frame = pd.DataFrame({"v": [1.0, 5, 9, None], "high": [0.5, None, None, 2]})

    def work(t):
        return t.assign(
            a=t["v"].clip(upper=t["high"]), b=t["v"].clip(6, 2), c=t["v"].isin([np.nan, 5])
        )

    same(s.reveal(work(s.table(frame))), work(frame))


def test_a_refused_column_ends_the_run_at_all_three_and_the_session_goes_on():
    def body(s):
        frame = {"x": [1.0, 99.0], "y": [1.0, 2.0]} if s.owns(0) else None
        table = s.table(frame, owner=0, bounds={"x": (0, 9)})
        with pytest.raises(tc.InputError, match="bounds" if s.owns(0) else "its own error"):
            s.reveal(table["x"].sum(), to=1)
        return s.reveal(table["y"].sum(), to=1)

    assert tc.simulate_parties(body)[1] == 3


@pytest.mark.parametrize("start", [tc.Session.simulate, tc.Session.local])
def test_a_file_that_is_saved_in_another_order_is_refused(start, tmp_path):
    STAFF.to_csv(tmp_path / "staff.csv", index=False)
    with start() as s:
        staff = s.table(tmp_path / "staff.csv")
        assert s.reveal(staff["age"].sum()) == 328
        STAFF[::-1].to_csv(tmp_path / "staff.csv", index=False)
        with pytest.raises(tc.InputError, match="staff.csv has changed"):
            s.reveal(staff["age"].corr(staff["height"]))
        again = s.table(tmp_path / "staff.csv")
        assert s.reveal(again["age"]).tolist() == STAFF["age"].tolist()[::-1]


def test_a_dataset_that_is_replaced_is_refused(daemons, tmp_path):
    STAFF.to_csv(tmp_path / "old.csv", index=False)
    STAFF[::-1].to_csv(tmp_path / "new.csv", index=False)
    daemons.add(0, "staff", tmp_path / "old.csv")
    with tc.Session.connect(daemons.client) as s:
        staff = s.table("party0:staff")
        assert s.reveal(staff["age"].sum()) == 328
        daemons.add(0, "staff", tmp_path / "new.csv")
        with pytest.raises(tc.InputError, match="has been replaced"):
            s.reveal(staff["age"].corr(staff["height"]))


def test_a_table_of_another_session_is_refused(s):
    with tc.Session.simulate() as other:
        theirs = other.table({"x": [1, 2]})
    assert s.reveal(s.table({"x": [10, 20]})["x"].sum()) == 30
    with pytest.raises(tc.InputError, match="another session"):
        s.reveal(theirs["x"].sum())


def test_frames_lie_side_by_side_only_if_their_indexes_agree(s):
    frame = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [2.0, 4, 6, 8]})
    backwards = frame[::-1]
    for left, right in [(frame, backwards), (frame[1:], backwards[1:])]:
        with pytest.raises(tc.InputError, match="indexes"):
            tc.concat([s.table(left[["a"]]), s.table(right[["b"]], owner=1)], axis=1)
    with pytest.raises(tc.InputError, match="indexes"):
        s.table({"a": frame["a"], "b": backwards["b"]})
    both = tc.concat([s.table(backwards[["a"]]), s.table(backwards[["b"]], owner=1)], axis=1)
    same(s.reveal(both), backwards)


@pytest.mark.parametrize("keys", [[Decimal("1.0"), Decimal("0.00")], [True, False], [1.0, -0.0]])
def test_numbers_match_whatever_their_type(s, keys):
    right = s.table({"id": [0, 1], "word": ["zero", "one"]}, owner=1)
    assert s.reveal(tc.join(s.table({"id": keys}), right, on="id")["word"]).tolist() == [
        "one",
        "zero",
    ]


@pytest.mark.parametrize(
    "keys",
    [
        [7, None, 1e15],
        [0.1, 1e-7, None, 2.5],
        [True, False],
        [2**62 + 1, 2**62],
        [10**30 + 1, 10**30],
        [Decimal(2**60 + 1), Decimal(2**60)],
        pd.to_datetime(["2020-01-31 00:00:00.0", "2020-01-31 08:30:00.5", None]),
        pd.to_datetime(["2020-01-31 00:30", "2020-07-31 08:30"]).tz_localize("Europe/Paris"),
        pd.to_timedelta(["90s", "1 day", "-30min", "49h"]),
    ],
    ids=str,
)
def test_a_frame_matches_its_own_csv(s, tmp_path, keys):
    frame = pd.DataFrame({"id": keys, "n": range(len(keys))})
    frame.to_csv(tmp_path / "own.csv", index=False)
    joined = tc.join(s.table(frame[["id"]]), s.table(tmp_path / "own.csv", owner=1), on="id")
    assert s.reveal(joined["n"]).tolist() == frame.dropna()["n"].tolist()


def test_computed_integers_are_keys(s):
    left = s.table({"n": [-(2**40) - 1, 2**40 + 1, 6, None]})
    right = s.table({"id": [2**40, 0, -(2**40) - 2], "word": ["up", "zero", "down"]}, owner=1)
    joined = tc.join(left.assign(id=left["n"] - 1), right, on="id")
    assert s.reveal(joined["word"]).tolist() == ["down", "up"]


def test_a_time_equals_any_spelling_of_it(s):
    frame = pd.DataFrame({"ts": pd.to_datetime(["2020-01-31 08:30", "2020-01-31 00:00", None])})
    times = s.table(frame)["ts"]
    for text in ["2020-01-31T08:30:00", "2020-01-31 08:30", "2020-01-31 00:00:00", "2020-01-31"]:
        assert s.reveal(times == text).tolist() == (frame["ts"] == text).tolist()
    with pytest.raises(tc.InputError, match="2020-01-31 08:30:00"):
        _ = times == "31/01/2020"


@pytest.mark.parametrize("logic", [operator.and_, operator.or_, operator.xor, lambda b, c: ~b])
def test_nullable_booleans_follow_kleene(s, logic):
    pairs = list(itertools.product([True, False, None], repeat=2))
    frame = pd.DataFrame(pairs, columns=["b", "c"], dtype="boolean")
    table = s.table(frame)
    found, expected = logic(table["b"], table["c"]), logic(frame["b"], frame["c"])
    same(s.reveal(table.assign(r=found)), frame.assign(r=expected))
    assert s.reveal(found.mean()) == pytest.approx(expected.mean(), abs=1e-4)
    same(s.reveal(table[found]), frame[expected])


def test_the_first_argument_of_std_is_the_axis(s):
    ages = s.table(STAFF)["age"]
    assert s.reveal(ages.std(0)) == pytest.approx(STAFF["age"].std(axis=0), abs=1e-3)
    assert s.reveal(ages.var(ddof=0)) == pytest.approx(STAFF["age"].var(ddof=0), abs=1e-2)
    with pytest.raises(tc.InputError, match="ddof="):
        ages.std(1)


def test_the_functions_of_tensors_take_columns(s):
    staff = s.table(STAFF)
    age, height = staff["age"], staff["height"]
    found = staff.assign(
        a=tc.where(age > 40, height, 0.5), b=tc.log2(height), c=age**2, d=tc.clip(age, None, 40)
    )
    expected = STAFF.assign(
        a=np.where(STAFF["age"] > 40, STAFF["height"], 0.5),
        b=np.log2(STAFF["height"]),
        c=STAFF["age"] ** 2,
        d=STAFF["age"].clip(None, 40),
    )
    same(s.reveal(found), expected)
    heights = STAFF["height"].dropna()
    for name in "sum mean var std min max median".split():
        for function in (getattr(tc, name), getattr(np, name)):
            assert s.reveal(function(height)) == pytest.approx(getattr(np, name)(heights), abs=1e-4)


def test_tables_columns_and_tensors_are_revealed_in_one_run(s):
    staff = s.table(STAFF)
    found = s.reveal({"all": staff, "old": staff[staff["age"] > 50]["id"], "n": staff["age"].sum()})
    same(found["all"], STAFF)
    assert found["old"].tolist() == ["c3", "f6"] and found["n"] == 328


def test_explain_lists_a_tables_columns_and_shares_nothing(s):
    staff = s.table(STAFF, owner=1)
    explained = tc.explain(staff[staff["age"] > 50][["role"]])
    assert ("table, column 1 (text): role", []) in explained.openings
    assert "table 1/age/values" in repr(explained) and "height" not in repr(explained)
    assert s.cost.bytes == 0


def test_names_cannot_drive_the_terminal(s):
    table = s.table({"\x1b[2Jx": [1, 2]})
    column = table["\x1b[2Jx"]
    for shown in (table, column, tc.explain(table), tc.explain(column.sum())):
        assert "\x1b" not in repr(shown) and r"\x1b[2Jx" in repr(shown)


def test_a_table_that_is_revealed_to_a_party_reaches_its_operator_as_one(tmp_path):
    STAFF.replace("nurse", "=1+1").to_csv(tmp_path / "staff.csv", index=False)
    with running_daemons(tmp_path / "cluster") as daemons:
        daemons.add(0, "staff", tmp_path / "staff.csv")

        def send():
            with tc.Session.connect(daemons.client) as s:
                staff = s.table("party0:staff")
                return s.reveal(staff[staff["age"] > 46], to=1)

        with pytest.raises(tc.PolicyError, match="tercet approve") as refusal:
            send()
        for config in daemons.parties:
            command(
                "approve", str(refusal.value).split("tercet approve ")[1][:16], "--config", config
            )
        assert send() is None
        lab = ["--config", daemons.parties[1]]
        jobs = json.loads(command("jobs", "list", "--json", *lab))["jobs"]
        (job,) = (job["job"] for job in jobs if job["state"] == "done")
        found = json.loads(command("jobs", "fetch", job, "--json", *lab))
        command("jobs", "fetch", job, "--output", tmp_path / "old.csv", *lab)
    assert found["columns"] == ["id", "role", "age", "height"]
    assert found["rows"] == [
        ["c3", "=1+1", 52, 1.5],
        ["f6", None, 61, 1.75],
        ["g7", "doctor", 47, 2],
    ]
    assert (tmp_path / "old.csv").read_text() == (
        'id,role,age,height\nc3,"\'=1+1",52,1.5\nf6,,61,1.75\ng7,doctor,47,2\n'
    )


def test_the_columns_of_a_wide_file_are_fed_together(s, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (20, 400))).add_prefix("c")
    frame.to_csv(tmp_path / "wide.csv", index=False)
    cells = s.table(tmp_path / "wide.csv").to_tensor()
    results = s.run(tc.Program("totals").reveal("totals", cells.sum(0)), profile=True)
    assert results["totals"].tolist() == frame.sum().tolist()
    assert repr(results.profile).count("mpc_input") <= 2
