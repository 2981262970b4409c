"""The same seed gives the same bits wherever the paths run. The cluster is local, on loopback."""

import os
import signal
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np
import pytest

import sabounds as sb

distributed = pytest.importorskip("distributed")

RUN = {"steps": 250_000, "paths": 384, "checkpoints": 5, "envelope": 9.3, "seed": 7}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def outcome(**where):
    run = sb.simulate(sb.load("example:q1_forest"), "63/(k+63)", **RUN, **where)
    return np.vstack([run.errors, run.crossed]).tobytes()


def test_threads_and_executors_give_the_same_bits(client):
    with ThreadPoolExecutor(3) as pool:
        others = outcome(threads=2), outcome(executor=pool), outcome(executor=client.get_executor())
    assert set(others) == {outcome(threads=1)}


@pytest.mark.parametrize(
    "command",
    [("verify", "--stepsize", "3.2/(k+240)", "--steps", 2500), ("calibrate", "--stepsize", "2/(k+12)")],
)
def test_commands_give_the_same_answer_on_a_scheduler(cli, client, command):
    flags = (command[0], "example:p3", "--accuracy", 0.1, "--delta", 0.01, "--json", *command[1:])
    alone = cli(*flags, "--threads", 1).json
    assert cli(*flags, "--threads", 2).json == alone
    assert cli(*flags, "--scheduler", client.scheduler.address).json == alone


def test_a_worker_killed_mid_run_changes_nothing(client, tmp_path):
    inner, mark = client.get_executor(pure=False), tmp_path / "killed"

    def dying_once(task, *arguments):
        moved = task(*arguments)
        if arguments[-1].first_step > 0 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return moved

    class Unlucky(Executor):
        def submit(self, task, *arguments):
            return inner.submit(dying_once, task, *arguments)

    assert outcome(executor=Unlucky()) == outcome(threads=1)
    assert mark.exists()


def test_an_empty_address_is_refused(cli):
    done = cli("simulate", "example:p3", "--stepsize", 0.1, "--steps", 1, "--scheduler", " ")
    assert done.status == 2
    assert "address" in done.err
