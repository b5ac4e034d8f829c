"""The code in the README and the manual."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from conftest import ROOT, TERCET, command

import tercet as tc

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "deploy/README.md"]
COMPILER = [os.environ["TERCET_CXX"], "-std=c++20", "-Werror", f"-I{ROOT}/include"]
# What the fragments take for granted.
CONTEXT = """
#include <tercet/tercet.h>
using namespace mpc::layers;
extern mpc::Session session;
extern mpc::Tensor x, y, images, labels, test_images, test_labels, initial, calls;
extern mpc::Tensor table, region, income, age;
extern mpc::Program step, program;
extern mpc::FederatedComputation sums;
extern Linear model;
extern Sgd optimizer;
extern Gru gru;
extern std::vector<std::string> buyer_ids, client_ids;
void train_one_epoch();
"""


def blocks(page, language):
    """Each with its line number."""
    text = page.read_text()
    found = re.finditer(rf"^```{language}\n(.*?)^```", text, re.M | re.S)
    return [(text.count("\n", 0, block.start(1)) + 1, block[1]) for block in found]


@pytest.mark.parametrize("page", [x for x in PAGES if blocks(x, "python")], ids=lambda x: x.name)
def test_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "tests/python/models/mlp_torchscript.onnx", "model.onnx")
    os.symlink(ROOT / "examples", "examples")
    names = {}
    for line, code in blocks(page, "python"):
        exec(compile("\n" * (line - 1) + code, page, "exec"), names)
    assert names["tc"] is tc


def test_cpp_compiles():
    source = CONTEXT
    for number, page in enumerate(PAGES):
        for line, code in blocks(page, "cpp"):
            outside = "namespace" if "int main" in code else "void"
            opening = f"{outside} block_{number}_{line}{'()' if outside == 'void' else ''}"
            source += f'{opening} {{\n#line {line} "{page}"\n{code}}}\n'.replace(
                "int main", "void run"
            )
    assert source.count("block_") > 25
    subprocess.run([*COMPILER, "-fsyntax-only", "-xc++", "-"], input=source, text=True, check=True)


def test_the_readmes_program_and_commands_run(tmp_path):
    library = os.environ["TERCET_LIBRARY"]
    link = ["-xnone", library, f"-Wl,-rpath,{os.path.dirname(library)}", "-o", tmp_path / "first"]
    code = blocks(PAGES[0], "cpp")[0][1]
    subprocess.run([*COMPILER, "-xc++", "-", *link], input=code, text=True, check=True)
    # The least squares line through those four points has this mean squared error.
    assert float(subprocess.check_output(tmp_path / "first").split()[-1]) == pytest.approx(
        0.0205, abs=2e-3
    )

    lines = blocks(PAGES[0], "sh")[1][1].replace("$PWD/build/bin", str(TERCET.parent))
    assert b"progression" in subprocess.check_output(["bash", "-ec", lines], cwd=ROOT)


def test_the_tutorials_commands_run(tmp_path):
    page = ROOT / "docs/tutorial.md"
    os.symlink(ROOT / "examples", tmp_path / "examples")
    lines = f"PATH={TERCET.parent}\n" + "".join(code for _, code in blocks(page, "sh"))
    printed = subprocess.check_output(["bash", "-ec", lines], cwd=tmp_path, text=True)
    assert blocks(page, "text")[0][1] in printed and "prediction" in printed


def shown_commands():
    for page in PAGES:
        for _, code in blocks(page, "sh"):
            for line in code.replace("\\\n", " ").splitlines():
                if found := re.match(
                    r"(?:sudo |-u tercet |build/bin/)*tercet ([a-z][^|;&>]*)", line
                ):
                    yield page.name, shlex.split(re.sub(r"[][]", "", found[1]), comments=True)


def test_every_command_and_flag_that_is_shown_exists():
    commands = command("complete", "--", "").split()
    shown = list(shown_commands())
    assert len(shown) > 40
    for page, words in shown:
        assert words[0] in commands, page
        flags = command("complete", "--", *words[:2], "", "--").split()
        assert {word for word in words if word.startswith("--")} <= set(flags), (page, words)


def test_every_link_leads_somewhere():
    def anchors(page):
        page = page / "README.md" if page.is_dir() else page
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}

    for page in [*PAGES, *ROOT.glob("examples/*/README.md")]:
        prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                path,
                anchor,
            )
