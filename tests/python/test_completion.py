import os
import re
import shutil
import subprocess

import pytest
from conftest import ROOT, TERCET, command

BASH = """
source deploy/completion/tercet.bash
COMP_WORDS=(tercet "$@") COMP_CWORD=$#
_tercet
printf '%s\\n' "${COMPREPLY[@]}"
"""
# Stands in for what only the line editor provides.
ZSH = """
words=(tercet "$@") CURRENT=$#words
compdef() { : }
compadd() { print -l -- ${(M)${(P)2}:#$words[-1]*} }
source deploy/completion/tercet.zsh
"""
FISH = """
set -p fish_complete_path deploy/completion
complete -C "tercet $argv"
"""


@pytest.mark.parametrize(
    "shell",
    [["bash", "-c", BASH, "-"], ["zsh", "-fc", ZSH, "-"], ["fish", "-Nc", FISH, "--"]],
    ids=lambda words: words[0],
)
@pytest.mark.parametrize(
    "typed, offered",
    [
        (["co"], ["completion", "contribute", "contributors"]),
        (["jobs", "f"], ["fetch", "follow"]),
        (["train", "a.csv", "--label", "jobs", "--h"], ["--help", "--hidden", "--holdout"]),
        (["train", "--json", "--model", "l"], ["linear", "logistic"]),
    ],
)
def test_tab_offers_commands_flags_and_values(shell, typed, offered):
    if not shutil.which(shell[0]):
        pytest.skip(f"{shell[0]} is not installed")
    env = {**os.environ, "PATH": f"{TERCET.parent}:{os.environ['PATH']}"}
    done = subprocess.run([*shell, *typed], cwd=ROOT, env=env, capture_output=True, text=True)
    assert sorted(done.stdout.split()) == offered, done.stderr


def test_every_commands_help_has_an_example():
    names = command("complete", "--", "").split()
    assert len(names) > 20
    assert [x for x in names if not re.search(r"Examples?:\n", command(x, "--help"))] == []
