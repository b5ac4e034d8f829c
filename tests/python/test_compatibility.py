"""The tests and symbols that docs/compatibility.md names. It reads sources and runs none."""

import ast
import functools
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/compatibility.md"


def cells(heading):
    """Those under `heading`, in every table."""
    for table in re.findall(r"(?:^\|.*\n)+", PAGE.read_text(), re.M):
        header, _, *rows = ([x.strip() for x in row.split("|")[1:-1]] for row in table.splitlines())
        for row in rows:
            yield dict(zip(header, row, strict=True)).get(heading, "")


def spans(heading):
    return {span for cell in cells(heading) for span in re.findall(r"`([^`]+)`", cell)}


@functools.cache
def source(*patterns):
    """Without C++ comments."""
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return re.sub(r"//.*", "", "\n".join(path.read_text() for path in paths))


def in_headers(symbol):
    """Whether each part of `a::b::c` occurs within the namespace or class before it."""
    *scopes, name = symbol.split("::")
    text = source("include/tercet/*.h")
    for scope in scopes:
        namespace = rf"^namespace (?:mpc::)?{scope} \{{.*?^\}} *$"
        record = rf"^( *)(?:class|struct) {scope}\b[^;{{]*\{{.*?^\1\}};"
        found = re.finditer(f"{namespace}|{record}", text, re.M | re.S)
        text = "\n".join(body[0] for body in found)
    return re.search(rf"\b{name}\b", text) is not None


def binds(statement, name):
    if isinstance(statement, ast.Assign):
        return name in map(ast.unparse, statement.targets)
    return getattr(statement, "name", None) == name


def in_module(path, name, *rest):
    """Whether the module at `path`, without its suffix, has the attribute `name.rest...`."""
    if path.is_dir() and ((path / name).is_dir() or (path / f"{name}.py").exists()):
        return not rest or in_module(path / name, *rest)
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    for statement in ast.parse(file.read_text()).body:
        if isinstance(statement, ast.ImportFrom) and statement.level == 1 and statement.module:
            if name in (alias.name for alias in statement.names):
                return in_module(file.parent / statement.module, name, *rest)
        elif binds(statement, name):
            members = [form for member in rest for form in (member, f"self.{member}")]
            return not rest or any(binds(x, form) for x in ast.walk(statement) for form in members)
    return False


def exists(span, language):
    if span.startswith("tc."):
        return in_module(ROOT / "python/tercet", *span.split(".")[1:])
    if span.startswith("mpc_"):
        return f'.name = "{span}"' in source("mpc/ops/**/*.cc")
    if span.startswith(("tercet ", "--")):
        return f'"{span.split()[-1]}"' in source("cli/*.cc")
    if span == "require_eligibility":
        return f'"{span}"' in source("daemon/**/*.cc", "mpc/cluster/*.cc")
    if language == "Python":
        words = set(re.findall(r"\w+", source("python/tercet/**/*.py")))
        return set(re.findall(r"\w+", span)) <= words
    return all(map(in_headers, re.findall(r"[\w:]{2,}", span)))


def test_every_test_is_in_the_file_that_it_links_to():
    link = r"\[([\w.]+)\]\(([^)]+)\)"
    assert [cell for cell in cells("Test") if re.sub(link, "", cell).strip(", ")] == []
    named = {found for cell in cells("Test") for found in re.findall(link, cell)}
    assert len(named) > 50
    for name, path in named:
        suite, _, case = name.rpartition(".")
        start = rf"^TEST(_F|_P)?\({suite},\s+{case}\)" if suite else rf"^def {case}\("
        assert re.search(start, (PAGE.parent / path).read_text(), re.M), (name, path)


def test_every_symbol_exists():
    for heading, least in {"C++": 100, "Python": 50, "Difference": 5}.items():
        assert len(spans(heading)) > least
        assert [span for span in sorted(spans(heading)) if not exists(span, heading)] == []


def test_a_symbol_in_the_wrong_place_is_noticed():
    for span in ("layers::matmul", "Dictionary::share", "tc.nn.Linea", "tc.Session.lookup"):
        assert not exists(span, "C++"), span
