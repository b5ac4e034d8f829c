"""Runs Tercet's own executables, which check their results themselves."""

import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from . import processes
from .floor import Limits
from .measurement import LINKS, Failure, Measurement
from .workloads import Workload


def measure_tercet(executable: Path, workload: Workload, link: str) -> Measurement:
    command = [executable, "bench", workload.name, "--size", workload.size, "--link", link]
    # Its parties are to be the same build, whatever the file is called.
    output = processes.run([*command, "--json"], environment={"TERCET_PROGRAM": executable})
    return Measurement(*figures(Measurement, output, lambda printed: printed[workload.name]))


def measure_limits(executable: Path) -> dict[str, Limits]:
    """For Tercet over each kind of link."""
    output = processes.run([executable])

    def over(link: str) -> Limits:
        return Limits(*figures(Limits, output, lambda printed: printed | printed["links"][link]))

    return {system: over(link) for system, link in LINKS.items()}


def figures(record: type, output: str, part: Callable[[Any], Any]) -> list[Any]:
    """The values of the record's fields, from a part of some JSON."""
    try:
        printed = part(json.loads(output))
        return [printed[field.name] for field in fields(record)]
    except KeyError as error:
        raise Failure(f"{error} is not reported; is the build up to date?") from error
    except (ValueError, TypeError) as error:
        raise Failure(f"this is not the JSON expected: {output[:80]!r}") from error
