"""What the peers have in common."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Protocol

from .measurement import Failure, Measurement
from .workloads import Problem, Workload

PROGRAMS = Path(__file__).with_name("programs")
# As in Tercet, freed memory is kept for the next run, which saves the peers many page faults.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": 0, "MALLOC_TRIM_THRESHOLD_": 2**40}


class Peer(Protocol):
    name: str
    workloads: Collection[str]

    def notes(self) -> list[str]:
        """Its settings, and how its guarantees and its work differ from Tercet's."""

    def measure(self, workload: Workload, problem: Problem, folder: Path) -> Measurement:
        """Runs in an empty folder. Raises Failure unless the result is right."""


def python_path(*others: Path) -> dict[str, str]:
    """The environment in which a child finds this package, and the others."""
    folders = [Path(__file__).parents[1], *others, os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(str(folder) for folder in folders if folder)}


def require_loopback(source: Path, executables: list[Path]) -> None:
    """Refuses a copy whose parties would listen on every interface, as they do when unchanged."""
    for path in [source, *executables]:
        if not path.is_file():
            raise Failure(f"{path} is missing, so that is not a built copy")
    if b"INADDR_ANY" in source.read_bytes():
        raise Failure(
            f"that copy would listen on every interface: in {source}, change INADDR_ANY to "
            "htonl(INADDR_LOOPBACK), and build it again"
        )
    for executable in executables:
        if executable.stat().st_mtime < source.stat().st_mtime:
            raise Failure(
                f"{executable} is older than {source}, so it may listen on every interface: "
                "build it again"
            )


def compiled(sources: list[Path], settings: object, compile_in: Callable[[Path], object]) -> Path:
    """The folder that `compile_in` filled, now or when last given these sources and settings."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tercet/compare"
    key = repr([settings, *(source.read_bytes() for source in sources)])
    folder = cache / hashlib.sha256(key.encode()).hexdigest()[:24]
    if not folder.exists():
        print("(compiling, which can take minutes the first time) ", end="", file=sys.stderr)
        sys.stderr.flush()
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            unfinished = Path(scratch) / "program"
            unfinished.mkdir()
            compile_in(unfinished)
            unfinished.rename(folder)
    return folder
