import contextlib
import socket
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import tercet as tc

ROOT = Path(__file__).resolve().parents[2]
TERCET = Path(tc.__file__).with_name("tercet")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def s():
    with tc.Session.simulate(seed=1) as session:
        yield session


def command(*words, status=0):
    done = subprocess.run([TERCET, *map(str, words)], capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return done.stdout if status == 0 else done.stderr


@contextlib.contextmanager
def trial_cluster(folder, *flags):
    """Its ports stay bound, without listening, so that no other test is given them."""
    with contextlib.ExitStack() as stack:
        ports = [stack.enter_context(socket.socket()) for _ in range(3)]
        for port in ports:
            port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            port.bind(("127.0.0.1", 0))
        hosts = ",".join(f"127.0.0.1:{port.getsockname()[1]}" for port in ports)
        command("init", folder, "--hosts", hosts, *flags)
        yield [folder / f"party{party}/party.toml" for party in range(3)]


class Daemons:
    def __init__(self, folder, parties):
        self.folder = folder
        self.parties = parties
        self.client = folder / "client/client.toml"

    def add(self, party, name, path):
        command("datasets", "add", name, path, "--config", self.parties[party])


@contextlib.contextmanager
def running_daemons(folder, *flags):
    with trial_cluster(folder, *flags) as parties, contextlib.ExitStack() as stack:
        for config in parties:
            log = stack.enter_context(open(config.with_name("log"), "w"))
            daemon = stack.enter_context(
                subprocess.Popen([TERCET, "party", "--config", config], stderr=log)
            )
            stack.callback(daemon.kill)
        daemons = Daemons(folder, parties)
        status = [TERCET, "status", "--config", daemons.client]
        deadline = time.monotonic() + 120
        while subprocess.run(status, capture_output=True).returncode != 0:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield daemons


@pytest.fixture
def daemons(tmp_path):
    with running_daemons(tmp_path / "cluster", "--allow-all") as running:
        yield running
