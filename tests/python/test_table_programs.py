"""Seeded table programs: pandas' answer from Python's frames and files, from C++ and from describe.

Cells are small multiples of 1/4, which fixed point holds exactly, so no comparison is a near tie.
"""

import io
import json
import operator
import os
import random
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import command

import tercet as tc

PROGRAMS = 10_000 if os.environ.get("TERCET_FULL") else 150
WORDS = ["north", "south", "Süd, west", "east"]
STATISTICS = ["count", "mean", "std", "min", "max", "median"]
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&": operator.and_,
    "|": operator.or_,
    "not": operator.invert,
    "abs": abs,
    "maximum": np.maximum,
    "where": np.where,
    "isna": lambda x: x.isna(),
    "isin": lambda x, words: x.isin(words),
    "fillna": lambda x, value: x.fillna(value),
}


class Maker:
    """Writes the files of one program, and draws its steps."""

    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.folder = folder
        self.frames = {}
        self.keys = self.random.choice([["id"], ["id"], ["id", "part"]])
        self.key_of = self.random.choice([int, "k{}".format, lambda n: n / 2])

    def cells(self, rows, draw):
        """The first is there, so that a file's column has its type."""
        gaps = self.random.choice([0, 0.2, 0.6])
        return [None if row and self.random.random() < gaps else draw() for row in range(rows)]

    def file(self, suffix, distinct):
        rows = self.random.choice([1, 2, 7, 12, 25])
        draw = self.random.sample if distinct else self.random.choices
        keys = draw(range(26), k=rows)
        frame = pd.DataFrame({"id": self.cells(rows, lambda: self.key_of(keys.pop()))})
        if "part" in self.keys:
            frame["part"] = self.cells(rows, lambda: self.random.choice("pq"))
        frame["x" + suffix] = self.cells(rows, lambda: self.random.randint(-40, 40) / 4)
        frame["n" + suffix] = self.cells(rows, lambda: self.random.randint(0, 3))
        frame["w" + suffix] = self.cells(rows, lambda: self.random.choice(WORDS))
        frame.loc[frame.isna().all(axis=1), "n" + suffix] = 1  # An empty line is spacing.
        path = str(self.folder / f"{len(self.frames)}.csv")
        frame.to_csv(path, index=False)
        self.frames[path] = frame
        return ["file", path, len(self.frames) % 3]

    def number(self, numbers, texts, depth=2):
        column = ["column", self.random.choice(numbers)]
        op = self.random.choice(["+", "-", "*", "abs", "maximum", "fillna", "where", None])
        if depth == 0 or op is None:
            return column
        x = self.number(numbers, texts, depth - 1)
        if op == "abs":
            return [op, x]
        if op == "where":
            return [op, self.condition(numbers, texts, 0), x, self.random.choice([column, 1.5])]
        if op == "*":
            return [op, x, self.random.choice([["column", "n"], -2, 0.5])]
        return [op, x, self.random.choice([column, 3, -0.25])]

    def condition(self, numbers, texts, depth=2):
        op = self.random.choice(["<", ">=", "==", "!=", "text", "isin", "isna", "&", "|", "not"])
        if op in ("&", "|", "not") and depth > 0:
            return [
                op,
                *(self.condition(numbers, texts, depth - 1) for _ in range(1 + (op != "not"))),
            ]
        text = ["column", self.random.choice(texts)]
        if op == "text":
            other = self.random.choice([*WORDS, "nowhere", ["column", self.random.choice(texts)]])
            return [self.random.choice(["==", "!="]), text, other]
        if op == "isin":
            return [op, text, self.random.sample(WORDS, self.random.randint(0, 3))]
        if op in ("<", ">=", "==", "!="):
            other = self.random.choice([0, 1, 2.5, ["column", self.random.choice(numbers)]])
            return [op, self.number(numbers, texts, min(depth, 1)), other]
        return ["isna", ["column", self.random.choice(numbers + texts)]]

    def program(self):
        steps, numbers, texts = [self.file("", False)], ["x", "n"], ["w"]
        if self.random.random() < 0.3:
            other = [self.file("", False), ["filter", self.condition(numbers, texts)]]
            steps.append(["stack", other[: self.random.randint(1, 2)]])
        for turn in range(self.random.randint(1, 4)):
            kind = self.random.choice(["filter", "assign", "assign", "join", "join", "dropna"])
            if kind == "filter":
                steps.append([kind, self.condition(numbers, texts)])
            elif kind == "assign":
                steps.append([kind, f"d{turn}", self.number(numbers, texts)])
                numbers.append(f"d{turn}")
            elif kind == "dropna":
                steps.append([kind, self.random.sample(numbers + texts, 2)])
            else:
                right = [self.file(str(turn), True), ["filter", ["<", ["column", f"x{turn}"], 5]]]
                how = self.random.choice(["inner", "left"])
                steps.append([kind, right[: self.random.randint(1, 2)], self.keys, how])
                numbers += [f"x{turn}", f"n{turn}"]
                texts.append(f"w{turn}")
        if self.random.random() < 0.5:
            by = self.random.sample(numbers + texts + texts, 1) + self.random.choice([[], ["w"]])
            statistics = self.random.sample(["count", "sum", "mean", "std", "min", "max"], 3)
            results = [[f"r{i}", self.random.choice(numbers), x] for i, x in enumerate(statistics)]
            # Of copies, a group's size is that of its people, which pandas does not count.
            copies = any(step[0] == "join" for step in steps)
            least = 1 if copies else self.random.choice([1, 2, 5])
            steps.append(["groupby", list(dict.fromkeys(by)), results, least])
        return steps


def evaluate(table, formula):
    if not isinstance(formula, list):
        return formula
    op, *operands = formula
    if op == "column":
        return table[operands[0]]
    if op == "isin":
        return evaluate(table, operands[0]).isin(operands[1])
    result = OPERATORS[op](*(evaluate(table, x) for x in operands))
    return pd.Series(result, table.index) if isinstance(result, np.ndarray) else result


def pandas_groups(frame, by, results, least):
    groups = frame.groupby(by, as_index=False)
    found = groups.agg(**{name: (column, how) for name, column, how in results})
    for name, column, _ in results if least > 1 else []:
        found[name] = found[name].where(groups.agg(values=(column, "count"))["values"] >= least)
    return found[groups.size()["size"] >= least]


def run(steps, read):
    """`read` gives pandas' frames or Tercet's tables, which differ only in these few names."""
    table = read(*steps[0][1:])
    secret = isinstance(table, tc.Table)
    for kind, *arguments in steps[1:]:
        if kind == "filter":
            table = table[evaluate(table, arguments[0])]
        elif kind == "assign":
            table = table.assign(**{arguments[0]: evaluate(table, arguments[1])})
        elif kind == "dropna":
            table = table.dropna(subset=arguments[0])
        elif kind == "stack":
            both = [table, run(arguments[0], read)]
            table = tc.concat(both) if secret else pd.concat(both, ignore_index=True)
        elif kind == "join":
            right, on, how = run(arguments[0], read), *arguments[1:]
            if secret:
                table = tc.join(table, right, on=on, how=how)
            else:
                table = table.merge(right.dropna(subset=on), on=on, how=how)
        elif secret:
            by, results, least = arguments
            table = table.groupby(by, min_group=least).agg(**{x: (y, z) for x, y, z in results})
        else:
            table = pandas_groups(table, *arguments)
    return table


def assert_same(found, expected, note):
    assert list(found.columns) == list(expected.columns) and len(found) == len(expected), note
    for name in expected:
        cells, wanted = ([None if pd.isna(x) else x for x in y[name]] for y in (found, expected))
        tolerance = 5e-3 if name.startswith("r") else 0
        assert cells == pytest.approx(wanted, abs=tolerance), (name, note)


@pytest.fixture(scope="module")
def from_cpp():
    runner = [os.environ["TERCET_TABLE_PROGRAMS"]]
    with subprocess.Popen(runner, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cpp:

        def answer(steps):
            print(json.dumps(steps), file=cpp.stdin, flush=True)
            return pd.read_csv(io.StringIO(json.loads(cpp.stdout.readline())))

        yield answer


def test_programs_give_pandas_answer_from_python_and_cpp(from_cpp, tmp_path):
    rows = 0
    for seed in range(PROGRAMS):
        maker = Maker(seed, tmp_path)
        steps = maker.program()
        expected = run(steps, lambda path, _: pd.read_csv(path))
        rows += len(expected)
        assert_same(from_cpp(steps), expected, (seed, steps))
        with tc.Session.simulate(seed=1) as s:
            # One owner's file beside another's frame, too.
            def read(path, owner, maker=maker, s=s):
                return s.table(maker.random.choice([path, maker.frames[path]]), owner=owner)

            assert_same(s.reveal(run(steps, read)), expected, (seed, steps))
    assert rows > 2 * PROGRAMS


def described(frame, columns, people, least):
    """What pandas gives for each column, where enough people have a value."""
    figures = {}
    for name in columns:
        rows = frame.dropna(subset=name)
        found = rows[name].agg(STATISTICS)
        enough = len(people.loc[rows.index].drop_duplicates()) >= least
        figures[name] = {x: y if enough and pd.notna(y) else None for x, y in found.items()}
    return figures


def assert_same_figures(found, expected, note):
    assert found.keys() == expected.keys(), note
    for name, figures in expected.items():
        assert found[name] == pytest.approx(figures, abs=1e-12), (name, note)


@pytest.mark.parametrize("seed", range(PROGRAMS // 25 + 18))
def test_what_describe_can_say_gives_pandas_answer_from_the_command_and_python(seed, tmp_path):
    """That is one file, a stack or inner joins, with or without groups and a least size."""
    maker = Maker(seed, tmp_path)
    # The command compares keys as text, and pandas writes 7.0 for 7 beside a missing key.
    maker.keys, maker.key_of, choice = ["id"], "k{}".format, maker.random.choice
    joins = [[], [], ["0"], ["0", "1"]][seed % 4]
    steps = [maker.file("", False)]
    steps += [["join", [maker.file(suffix, True)], ["id"], "inner"] for suffix in joins]
    steps += [["stack", [maker.file("", False)]] for _ in range(2 if seed % 4 == 1 else 0)]
    columns = maker.random.sample([x + suffix for x in "xn" for suffix in ["", *joins]], 2)
    by, least = choice([None, "w" + choice(["", *joins])]), choice([1, 2, 3])

    frame = run(steps, lambda path, _: pd.read_csv(path))
    people = frame["id"] if joins else frame.index.to_series()
    expected = described(frame, columns, people, least)
    if by:
        expected = {
            label: described(rows, columns, people, least)
            for label, rows in frame.groupby(by)
            if people.loc[rows.index].nunique() >= least
        }

    flags = ["--columns", ",".join(columns), "--stats", "min,max,median", "--min-group", least]
    flags += ["--key", "id"] * bool(joins) + ["--by", by] * bool(by)
    report = json.loads(command("describe", *maker.frames, *flags, "--json"))
    with tc.Session.simulate(seed=1) as s:
        table = run(steps, lambda x, owner: s.table(choice([x, x, maker.frames[x]]), owner=owner))
        found = tc.describe(s, table, columns=columns, by=by, stats=STATISTICS, min_group=least)

    def figures_in(rows):
        rows = rows.set_index("column")[STATISTICS].astype(object)
        return rows.where(rows.notna(), None).to_dict("index")

    if not by:
        assert_same_figures(report["columns"], expected, steps)
        assert_same_figures(figures_in(found), expected, steps)
        return
    groups = dict(list(found.groupby(by)))
    assert report["groups"].keys() == groups.keys() == expected.keys()
    for label, figures in expected.items():
        assert_same_figures(report["groups"][label], figures, (label, steps))
        assert_same_figures(figures_in(groups[label]), figures, (label, steps))
