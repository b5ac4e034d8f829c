"""Runs Tercet's own executables, which check their results themselves."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from . import processes
from .floor import Limits
from .measurement import Failure, Measurement
from .workloads import Workload


def measure_tercet(executable: Path, workload: Workload) -> Measurement:
    command = [executable, "bench", workload.name, "--size", workload.size, "--json"]
    # Its parties are to be the same build, whatever the file is called.
    output = processes.run(command, environment={"TERCET_PROGRAM": executable})
    return Measurement(*figures(Measurement, output, workload.name))


def measure_limits(executable: Path) -> Limits:
    return Limits(*figures(Limits, processes.run([executable])))


def figures(record: type, output: str, key: str | None = None) -> list[Any]:
    """The values of the record's fields, from JSON."""
    try:
        printed = json.loads(output)[key] if key else json.loads(output)
        return [printed[field.name] for field in fields(record)]
    except KeyError as error:
        raise Failure(f"{error} is not reported; is the build up to date?") from error
    except (ValueError, TypeError) as error:
        raise Failure(f"this is not the JSON expected: {output[:80]!r}") from error
