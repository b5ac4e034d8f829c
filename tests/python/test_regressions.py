"""Badly scaled regressions through the command line and `tc.train`, against statsmodels."""

import contextlib
import json
import os
import re
import subprocess
import warnings
from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from conftest import TERCET, command
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import tercet as tc

CASES = 1000 if os.environ.get("TERCET_FULL") else 28
FLAWS = ["outlier", "tail", "offset", "near", "duplicate", "separation", "rare"]


def draw(seed):
    """The model, the features and the label. Each flaw has its turn, and others may join it."""
    rng = np.random.default_rng(seed)
    model = ["linear", "logistic"][seed % 2]
    flaws = {FLAWS[seed // 2 % len(FLAWS)], *rng.choice(FLAWS[:4], rng.integers(3)).tolist()}
    rows, width = int(10 ** rng.uniform(1.6, 3.2)), rng.integers(2, 7)
    x = rng.normal(size=(rows, width))
    if "tail" in flaws:
        x[:, rng.integers(width)] = rng.lognormal(0, rng.uniform(1, 4), rows)
    if "rare" in flaws:
        x[:, -1] = rng.permutation(rows) < rng.integers(2, 12)
    slopes = rng.normal(size=width)
    score = x @ slopes + rng.normal()
    if "near" in flaws:  # What the label depends on becomes a small difference of two columns.
        x[:, 1] = x[:, 0] + 10 ** -rng.uniform(2, 10) * x[:, 1]
    if "outlier" in flaws:
        for row in rng.integers(rows, size=rng.integers(1, 4)):
            column, size = rng.integers(width), rng.choice([-1, 1]) * 10 ** rng.uniform(2, 12)
            x[row, column] += size
            score[row] += size * slopes[column] * rng.integers(2)

    if model == "linear":
        y = score + 10 ** rng.uniform(-4, 1) * rng.normal(size=rows)
        y = (y + ("offset" in flaws) * 10 ** rng.uniform(0, 7)) * 10 ** rng.uniform(-4, 4)
    else:
        if "rare" in flaws:
            score -= np.quantile(score, 1 - 5 / rows) + 1
        if "separation" in flaws:
            score = (score - np.median(score)) * 10 ** rng.uniform(0.5, 3)
        y = (score + rng.logistic(size=rows) > 0).astype(float)
        y[[score.argmin(), score.argmax()]] = 0, 1

    if "offset" in flaws:
        x += 10 ** rng.uniform(0, 9, width) * rng.integers(2, size=width)
    x *= 10 ** rng.uniform(-6, 4, width)
    if "duplicate" in flaws:
        copies = [x[:, 0], -2 * x[:, 0], x[:, 0].max() - x[:, 0], np.full(rows, 0.1)]
        x = np.column_stack([x, copies[rng.integers(len(copies))]])
    return model, x, y


def write_files(folder, x, y, seed):
    """Stacked, side by side, or joined with a stranger whose values are huge."""
    table = np.column_stack([x, y])
    names = np.array([f"x{j}" for j in range(x.shape[1])] + ["y"])
    flags = []
    if seed % 3 == 0:
        parts = [(names, rows) for rows in np.array_split(table, 2)]
    elif seed % 3 == 1:
        parts, flags = [(names[:1], table[:, :1]), (names[1:], table[:, 1:])], ["--by-position"]
    else:
        keyed = np.column_stack([np.arange(len(y)), table])
        stranger = np.append(-1, 1e9 * np.median(np.abs(x[:, 0] - np.median(x[:, 0]))))
        parts = [
            (["id", "x0"], np.vstack([stranger, keyed[::-1, :2]])),
            (["id", *names[1:]], np.delete(keyed, 1, axis=1)),
        ]
        flags = ["--key", "id"]
    paths = [folder / f"{k}.csv" for k in range(len(parts))]
    for path, (header, values) in zip(paths, parts, strict=True):
        np.savetxt(path, values, "%.17g", ",", header=",".join(header), comments="")
    return [*paths, *flags]


def newton_start(design, y):
    """Coefficients near the optimum, and the root of the Hessian there; or None without one."""
    signs = 2 * y - 1
    beta = np.zeros(design.shape[1])
    for _ in range(300):
        margins = signs * (design @ beta)
        weights = np.sqrt(expit(margins) * expit(-margins))
        root = np.linalg.qr(weights[:, None] * design, mode="r")
        if np.linalg.cond(root) > 1e15:
            return None
        inverse = np.linalg.inv(root)
        step = inverse @ ((design @ inverse).T @ (signs * expit(-margins)))
        change = signs * (design @ step)
        if np.all(np.abs(change) < 1e-4 * (1 + np.abs(margins))):
            return beta, root
        loss = np.logaddexp(0, -margins).sum()
        while np.logaddexp(0, -margins - change).sum() > loss + 1e-6:
            step, change = step / 2, change / 2
        beta += step
    return None


def reference(model, x, y):
    """The coefficients and standard errors by statsmodels, with the intercept's last; or None.

    On the columns as they are, its own rounding would pass 2% of a standard error. So it is given
    the same model in a basis that suits it, and converges wherever it would without that help.
    """
    centers = np.median(x, axis=0)
    sizes = np.linalg.norm(x - centers, axis=0)
    design = np.column_stack([(x - centers) / sizes, np.full(len(y), len(y) ** -0.5)])
    if np.linalg.cond(design) > 1e14:
        return None
    if model == "linear":
        basis = np.linalg.inv(np.linalg.qr(design, mode="r"))
        columns = (design.astype(np.longdouble) @ basis).astype(float)
        fit = sm.OLS(y - np.median(y), columns).fit()
        # A second fit, of what the first leaves, takes back its rounding beside a huge label.
        rest = (y - np.longdouble(np.median(y))) - design @ (basis @ np.longdouble(fit.params))
        refit = sm.OLS(rest.astype(float), columns).fit()
        found, covariance = np.longdouble(fit.params) + refit.params, refit.cov_params()
    else:
        if (start := newton_start(design, y)) is None:
            return None
        beta, root = start
        basis = np.linalg.inv(root)
        columns = (design.astype(np.longdouble) @ basis).astype(float)
        try:
            with warnings.catch_warnings(action="ignore"):
                fit = sm.Logit(y, columns).fit(root @ beta, disp=False, tol=1e-5)
        except np.linalg.LinAlgError:
            return None
        if not fit.mle_retvals["converged"]:
            return None
        found, covariance = fit.params, fit.cov_params()
    units = np.diag(np.append(1 / sizes, len(y) ** -0.5)).astype(np.longdouble)
    units[-1, :-1] = -centers / sizes
    back = units @ basis
    coefficients = back @ found
    coefficients[-1] += np.median(y) * (model == "linear")
    return coefficients, np.linalg.norm(back @ np.linalg.cholesky(covariance), axis=1)


def train(files, model, *flags):
    words = [TERCET, "train", *files, "--label", "y", "--model", model, "--json", *flags]
    return subprocess.run(words, capture_output=True, text=True, timeout=300)


def reaches(expected, y, columns):
    """Whether statsmodels converges to the optimum when it is called as a user would call it."""
    coefficients, errors = expected
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(np.linalg.LinAlgError):
        fit = sm.Logit(y, columns).fit(disp=False)
        return fit.mle_retvals["converged"] and np.all(np.abs(fit.params - coefficients) < errors)
    return False


def standardized(x):
    x = x - np.median(x, axis=0)  # The mean of a column with an offset is rounded too much.
    return (x - x.mean(axis=0)) / x.std(axis=0)


def condition(x):
    return np.linalg.cond(standardized(x))


def by_command(files, model):
    """The coefficients with the intercept's last, or the message of a refusal."""
    done = train(files, model, "--reveal-model")
    if done.returncode != 0:
        assert done.returncode in (1, 2) and done.stdout == ""
        return done.stderr
    fit = json.loads(done.stdout)
    slopes = [fit["coefficients"][f"x{j}"] for j in range(len(fit["coefficients"]))]
    return np.array([*slopes, fit["intercept"]], dtype=float)


def on_a_table(files, model):
    with tc.Session.simulate(seed=1) as s, warnings.catch_warnings(action="ignore"):
        parts = [s.table(path, owner=i) for i, path in enumerate(files[:2])]
        axis = int("--by-position" in files)
        table = (
            tc.join(*parts, on="id").drop(columns="id")
            if "--key" in files
            else tc.concat(parts, axis)
        )
        try:
            fit = tc.train(s, table, label="y", model=model, reveal_model=True)
        except (tc.InputError, tc.LimitError, tc.RangeError) as error:
            return str(error)
    return fit.coefficients["coefficient"].to_numpy()


@pytest.mark.parametrize("front", [by_command, on_a_table])
@pytest.mark.parametrize("seed", range(CASES))
def test_a_fit_agrees_with_statsmodels_or_is_refused_for_good_reason(seed, front, tmp_path):
    model, x, y = draw(seed)
    fit = front(write_files(tmp_path, x, y, seed), model)
    varies = np.ptp(x, axis=0) > 0
    x = x[:, varies]
    expected = reference(model, x, y)
    if isinstance(fit, str):
        if expected is not None and condition(x) < 1e8:
            # Out of reach are an outlier with log odds of 1e15, and one that decides a coefficient
            # with a weight of 1e-14.
            odds, doubt = (np.abs(part[:-1]) * np.ptp(x, axis=0) for part in expected)
            extreme = (odds > 1e14) | ((odds < 100) & (doubt > 1e7))
            assert model == "logistic" and extreme.any(), fit
            assert not reaches(expected, y, sm.add_constant(x, prepend=False))
        return

    assert np.all(fit[:-1][~varies] == 0)
    got = fit[np.append(varies, True)]
    known = np.ones(len(got), bool)
    if np.isnan(got).any():
        # Least squares gives no coefficient for the columns of a collinear combination, nor then an
        # intercept. The others are those of the table without the last of them.
        assert model == "linear" and np.isnan(got[-1])
        arbitrary = np.flatnonzero(np.isnan(got[:-1]))
        assert condition(x[:, arbitrary]) >= 1e11
        combination = np.abs(np.linalg.svd(standardized(x), full_matrices=False)[2][-1])
        assert np.all(combination[arbitrary] > 1e-8)
        got, x = np.delete(got, arbitrary[-1]), np.delete(x, arbitrary[-1], axis=1)
        known, expected = ~np.isnan(got), reference(model, x, y)
    assert expected is not None, "there is no optimum"
    coefficients, errors = expected
    # Beside a huge label, 2% of a standard error can be less than the last place of a double.
    sizes = np.abs(np.append(coefficients[:-1], np.abs(coefficients[:-1]) @ np.abs(x.mean(axis=0))))
    allowed = np.maximum(0.02 * errors, 1e-15 * sizes)
    assert np.all((np.abs(got - coefficients) <= allowed)[known]), (got - coefficients) / errors


def table_file(path, **columns):
    values = np.column_stack(list(columns.values()))
    np.savetxt(path, values, "%.17g", ",", header=",".join(columns), comments="")
    return path


def fitted(files, model, *flags):
    done = train(files, model, "--reveal-model", *flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def predictions(path, model):
    return np.array(json.loads(command("predict", path, "--model", model, "--json"))["predictions"])


def classes_by(score):
    return (score + np.random.default_rng(2).logistic(size=len(score)) > 0).astype(float)


def awkward_columns(name):
    """Features, and the log odds."""
    rng = np.random.default_rng(1)
    if name.startswith("outlier"):
        x = np.append(rng.uniform(0.6, 1.6, 400), float(name.split()[1]))
        return {"x": x}, 4 * (x - 1.1)
    if name == "amount":
        x = rng.lognormal(3, 3, 400)
        return {"x": x}, 0.02 * x - 1
    if name == "year":
        x = rng.integers(2010, 2021, 400).astype(float)
        return {"year": x, "square": x**2}, 0.05 * (x - 2015) ** 2 - 0.5
    start = 1.7e12 + rng.integers(3e10, size=400)
    length = rng.integers(2000, size=400)
    return {"start": start, "end": start + length}, (length - 1000) / 100


@pytest.mark.parametrize(
    "name", ["outlier 9999", "outlier 99999", "outlier 1e12", "amount", "year", "times"]
)
def test_logistic_regression_is_the_maximum_likelihood_fit_by_default(name, tmp_path):
    columns, score = awkward_columns(name)
    x, y = np.column_stack(list(columns.values())), classes_by(score)
    file = table_file(tmp_path / "a.csv", **columns, y=y)
    fit = fitted([file], "logistic", "--save", tmp_path / "model")
    coefficients, errors = reference("logistic", x, y)
    got = [*(fit["coefficients"][name] for name in columns), fit["intercept"]]
    assert np.all(np.abs(got - coefficients) < 0.01 * errors)
    found = [*(fit["standard_errors"][name] for name in columns), fit["intercept_standard_error"]]
    assert found == pytest.approx(errors, rel=1e-4)
    digits = np.array([*(fit["digits"][name] for name in columns), fit["intercept_digits"]])
    assert np.all(
        np.abs(got - coefficients) <= 10.0 ** (np.floor(np.log10(np.abs(got))) + 1 - digits)
    )
    assert digits.min() >= {"times": 3, "outlier 1e12": 4}.get(name, 6)
    expected = expit((x @ coefficients[:-1] + coefficients[-1]).astype(float))
    assert predictions(file, tmp_path / "model") == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    "flaw, named",
    [
        ("complement", "the columns 'x', 'z' are collinear"),
        ("separation", "separated by the features together"),
        ("pure group", "separated by 'z',"),
    ],
)
def test_logistic_regression_without_an_optimum_names_the_cause_and_saves_nothing(
    flaw, named, tmp_path
):
    w, x, z = np.random.default_rng(3).uniform(size=(3, 60))
    y = classes_by(x - w)
    if flaw == "complement":
        z = 1 - x
    elif flaw == "separation":
        y = x > w
    else:
        z = y * (z > 0.7)
    file = table_file(tmp_path / "a.csv", w=w, x=x, z=z, y=y)
    done = train([file], "logistic", "--save", tmp_path / "model")
    assert done.returncode == 2 and named in done.stderr
    assert not any((tmp_path / "model").glob("*"))

    rows = np.column_stack([w, x, z])
    peer = LogisticRegression(C=1, tol=1e-10).fit((rows - rows.mean(0)) / rows.std(0), y)
    slopes = fitted([file], "logistic", "--l2", "1")["coefficients"]
    assert list(slopes.values()) == pytest.approx(peer.coef_[0] / rows.std(0), abs=1e-3)


def test_a_saved_linear_model_keeps_the_difference_of_two_times(tmp_path):
    columns, _ = awkward_columns("times")
    y = 3 * (columns["end"] - columns["start"])
    file = table_file(tmp_path / "a.csv", **columns, y=y)
    fit = json.loads(train([file], "linear", "--save", tmp_path / "model").stdout)
    assert fit["r_squared"] == pytest.approx(1, abs=1e-12) and fit["warnings"] == []
    assert predictions(file, tmp_path / "model") == pytest.approx(y, abs=1e-4)


@pytest.mark.parametrize("l2", ["1", "1e5"])
def test_the_standard_errors_of_a_penalised_fit_come_from_its_own_hessian(l2, tmp_path):
    x = np.random.default_rng(3).normal(2, 3, 200)
    fit = fitted([table_file(tmp_path / "a.csv", x=x, y=classes_by(x - 2))], "logistic", "--l2", l2)
    p, design = expit(fit["coefficients"]["x"] * x + fit["intercept"]), np.vander(x, 2)
    hessian = design.T * p * (1 - p) @ design + np.diag([float(l2) * x.var(), 0])
    found = [fit["standard_errors"]["x"], fit["intercept_standard_error"]]
    assert found == pytest.approx(np.sqrt(np.diag(np.linalg.inv(hessian))), rel=1e-4)


def exact_least_squares(x, y):
    design = np.vectorize(Fraction)(np.column_stack([x, np.ones(len(x))]))
    rows = np.column_stack([design.T @ design, design.T @ np.vectorize(Fraction)(y)])
    for i in range(len(rows)):
        rows[i] /= rows[i, i]
        for j in set(range(len(rows))) - {i}:
            rows[j] -= rows[j, i] * rows[i]
    return rows[:, -1].astype(float)


@pytest.mark.parametrize(("degree", "rows", "noise", "least"), [(5, 24, 1e6, 6), (10, 40, 1e3, 0)])
def test_every_printed_digit_of_a_polynomial_is_right(degree, rows, noise, least, tmp_path):
    x = np.vander(np.arange(float(rows)), degree + 1, increasing=True)
    errors, basis = np.random.default_rng(1).normal(size=rows), np.linalg.qr(x)[0]
    y = x.sum(1) + np.round(noise * (errors - basis @ (basis.T @ errors)))
    file = table_file(tmp_path / "a.csv", **{f"x{i}": x[:, i] for i in range(1, degree + 1)}, y=y)
    report = command("train", file, "--label", "y", "--model", "linear", "--reveal-model")
    printed = [
        line for line in report.splitlines() if line.split()[:1] and line.split()[0][0] in "x("
    ]
    for line, right in zip(printed, exact_least_squares(x[:, 1:], y), strict=True):
        if within := re.search(r"0, to within (\S+)", line):
            assert least == 0 and abs(right) <= float(within[1])
            continue
        stated = re.search(r"to (\d) digit", line)
        digits, value = int(stated[1]) if stated else 6, float(line.split()[1].rstrip(","))
        assert digits >= least
        assert abs(value - right) <= 10 ** (np.floor(np.log10(abs(value))) + 1 - digits)


def files_with_a_stranger(folder, x, y, value, matched=False):
    """One more row has the value, and no label."""
    ids = np.arange(len(x) + 1)
    labels = {"id": np.append(ids[:-1], ids[-1] if matched else -1), "y": np.append(y, np.nan)}
    features = table_file(folder / "x.csv", id=ids, x=np.append(x, value))
    return [features, table_file(folder / "y.csv", **labels), "--key", "id"]


@pytest.mark.parametrize("row", ["unmatched", "incomplete"])
def test_a_huge_value_in_a_row_that_is_left_out_changes_nothing(row, tmp_path):
    x = np.random.default_rng(4).uniform(size=40)
    files = files_with_a_stranger(tmp_path, x, 200 * x, 1e12, matched=row == "incomplete")
    fit = fitted(files, "linear")
    assert fit["coefficients"]["x"] == pytest.approx(200, rel=1e-9) and fit["warnings"] == []


@pytest.mark.parametrize("model", ["linear", "logistic"])
def test_a_huge_value_in_a_held_out_row_is_scored_and_changes_nothing(model, tmp_path):
    x = np.random.default_rng(5).uniform(size=(2, 400))
    y = 200 * x[0] + x[1] if model == "linear" else classes_by(4 * x[0] - 2)
    x, y = np.append(x[0], 1e12), np.append(y, 0)
    file = table_file(tmp_path / "a.csv", x=x, y=y)
    # The parties' coin picks the rows, and 20 tries all miss one time in 1e14.
    for _ in range(20):
        fit = fitted([file], model, "--holdout", "0.8")
        if 401 in fit["holdout"]["row_numbers"]:
            break
    held = np.isin(np.arange(1, 402), fit["holdout"]["row_numbers"])
    (slope, intercept), _ = reference(model, x[~held, None], y[~held])
    assert fit["coefficients"]["x"] == pytest.approx(slope, rel=1e-4)
    scores = slope * x[held] + intercept
    losses = (scores - y[held]) ** 2
    if model == "logistic":
        losses = np.logaddexp(0, scores * (1 - 2 * y[held]))
    assert fit["holdout"]["loss"] == pytest.approx(losses.mean(), rel=1e-3)


def test_a_column_that_a_left_out_value_leaves_no_digits_is_named(tmp_path):
    y = np.random.default_rng(6).uniform(size=20)
    done = train(files_with_a_stranger(tmp_path, 1e-6 * y, y, 1e19), "linear")
    assert done.returncode == 2 and "too few digits are left of 'x'" in done.stderr
