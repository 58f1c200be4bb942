"""`--cluster`, with Dask's scheduler and workers on loopback."""

import csv
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def assert_same_motions(folder, other):
    names = sorted(path.name for path in Path(folder).glob("*.npz"))
    assert names and names == sorted(path.name for path in Path(other).glob("*.npz"))
    for name in names:
        with np.load(Path(folder, name)) as one, np.load(Path(other, name)) as expected:
            np.testing.assert_equal(dict(one), dict(expected))


def kill_a_busy_worker(client, pids, folder):
    """Wait for the first result, and return how many there were at the kill."""
    deadline_s = time.monotonic() + 120
    while time.monotonic() < deadline_s:
        busy = [address for address, tasks in client.processing().items() if tasks]
        if busy and any(folder.glob("*.npz")):
            os.kill(pids[busy[0]], signal.SIGKILL)
            return len(list(folder.glob("*.npz")))
    raise TimeoutError


def test_with_a_worker_killed_midway_the_motions_are_a_plain_runs(cli, record, client, tmp_path):
    with np.load(record("takes/0.npz")) as take:
        for number in range(1, 40):
            frames = np.tile(np.roll(take["keypoints"], number, axis=0), (30, 1, 1))
            np.savez(f"takes/{number}.npz", keypoints=frames, t=np.arange(len(frames)) / 30, side="right")
    Path("takes/broken.npz").write_text("not an archive")
    with ThreadPoolExecutor() as thread:
        killing = thread.submit(kill_a_busy_worker, client, client.run(os.getpid), tmp_path / "there")
        there = cli(f"run takes -o there --cluster {client.scheduler.address}")
    here = cli("run takes -o here")
    assert killing.result() < 40 and there.code == here.code == 1 and "broken.npz" in there.err
    assert there.out.replace("there", "here") == here.out
    assert_same_motions("there", "here")


def test_converting_auditing_and_exporting_give_a_plain_runs_results(cli, client, dexycb):
    for name, option in (("here", ""), ("there", f"--cluster {client.scheduler.address}")):
        assert cli(f"dexycb {dexycb[0]} -o {name} {option}").code == 0
        assert cli(f"audit {name} -o {name}_reports --no-render {option}").code in (0, 1)
        os.mkdir(f"{name}_right")
        for sequence in dexycb[1][:2]:
            os.link(Path(name, file := f"{sequence.replace('/', '_')}.npz"), Path(f"{name}_right", file))
        done = cli(f"export {name}_right -o {name}_set --format lerobot --task Lift --include-failed {option}")
        assert done.code == 0, done
    assert_same_motions("there", "here")
    here, there = (Path(f"{name}_reports/summary.csv").read_text() for name in ("here", "there"))
    assert len(list(csv.reader(here.splitlines()))) == 4 and there.replace("there", "here") == here
    assert pq.read_table("there_set/data").equals(pq.read_table("here_set/data"))


def test_a_cluster_that_cannot_do_the_work_is_refused_with_the_cause(cli, record, monkeypatch):
    record("takes/a.npz")
    monkeypatch.setattr("hand_retarget.pipeline.cluster._PATIENCE_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert "no Dask scheduler answers" in cli(f"run takes -o out --cluster 127.0.0.1:{silent.getsockname()[1]}").err
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, protocol="tcp", **LOOPBACK
    ) as one:
        assert "--nthreads 1" in cli(f"run takes -o out --cluster {one.scheduler_address}").err
        assert "Leave it out" in cli(f"run takes -o out --jobs 2 --cluster {one.scheduler_address}").err
    assert not list(Path().glob("out/*"))
