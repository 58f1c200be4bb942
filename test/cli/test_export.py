"""`hand-retarget export`."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
from demonstrations import START_S, record, shown_time, video_times

from hand_retarget.dataset import lerobot

VIDEO = "set/videos/observation.images.front/chunk-000/file-{:03d}.mp4"
STEADY = np.arange(0.011, 3.0, 1 / 30)


def rows(episode=0, folder="set"):
    table = pq.read_table(f"{folder}/data/chunk-000/file-{episode:03d}.parquet")
    return {name: np.array(values) for name, values in table.to_pydict().items()}


def read(name):
    return json.loads(Path("set", name).read_text())


def test_good_episodes_are_renumbered_and_the_rest_are_listed(cli):
    notes = [{}, {"outcome": "failed"}, {"task": "=Grüße", "duration_s": 3.5}, {"outcome": "recording"}]
    for number, note in enumerate([*notes, {"cameras": {"front": (STEADY[:40], 0.03, 0.0)}}]):
        record(Path(f"demos/episode_{number}"), **note)
    done = cli("export demos -o set --format lerobot --jobs 1")
    assert done.code == 0 and "2 of 5 episodes" in done.out, done
    assert all(words in done.out for words in ("marked it as failed", "cut short", "camera.front: It has stalled"))
    info = read("meta/info.json")
    stats = read("meta/stats.json")
    first = rows(0)
    second = rows(1)
    episodes = pq.read_table("set/meta/episodes/chunk-000/file-000.parquet").to_pylist()
    assert [(one["episode_index"], one["tasks"], one["dataset_from_index"]) for one in episodes] == [
        (0, ["Wave"], 0),
        (1, ["=Grüße"], len(first["index"])),
    ]
    assert np.r_[first["index"], second["index"]].tolist() == list(range(info["total_frames"]))
    assert {key for key, one in info["features"].items() if one["dtype"] != "video"} == set(first)
    assert set(stats) == set(info["features"]) and np.shape(stats["observation.images.front"]["std"]) == (3, 1, 1)
    actions = np.vstack([first["action"], second["action"]])
    assert info["features"]["action"]["names"][2] == "right_index_proximal_joint.pos" and actions.shape[1] == 6
    assert stats["action"]["std"] == pytest.approx(actions.std(axis=0), rel=1e-5)
    assert stats["action"]["q50"] == pytest.approx(np.median(actions, axis=0), abs=0.05)
    assert np.abs(first["action"] - first["observation.state"]).max() > 0.05
    assert video_times(VIDEO.format(1)) == pytest.approx(second["source_time"] - START_S, abs=0.001)
    assert second["timestamp"] == pytest.approx(np.arange(len(second["index"])) / 30)


@pytest.mark.parametrize(("clock_error_s", "late_s"), [(0.0, 0.0), (-5000.0, 0.1)])
def test_pictures_and_states_agree_under_jitter_drops_and_delay(cli, clock_error_s, late_s):
    rng = np.random.default_rng(0)
    times = np.arange(0.016, 10.0, 1 / 30)
    times = np.delete(times + rng.uniform(-0.008, 0.008, len(times)), dropped := [20, 77, 78, 150, 151, 152, 200, 250])
    record(Path("demo"), 10.0, {"front": (times, 0.1, clock_error_s)}, measured="clock")
    assert cli("export demo -o set").code == 2 and not Path("set").exists()
    done = cli("export demo -o set --include-failed")
    assert "dropped 8 frames" in done.err and ("clock of its own" in done.err) == bool(clock_error_s)
    apart_s = np.abs(video_times(VIDEO.format(0)) + late_s - rows()["observation.state"][:, 0])
    is_missing = np.abs(rows()["picture_offsets"]) > 0.5 / 30
    assert apart_s[~is_missing].max() < 0.5 / 30 and is_missing.sum() == len(dropped)
    assert "8 repeated, 8 missing and 0 skipped" in done.out


def test_it_says_where_the_state_is_not_measured(cli):
    record(Path("demo"), measured=None, cameras={}, sides=("right", "left"))
    done = cli("export demo -o set --task Grip")
    assert "copy of the action" in done.err and (rows()["action"] == rows()["observation.state"]).all()
    assert read("export_report.json")["state_is_measured"] == {"left": False, "right": False}
    assert rows()["action"].shape[1] == 12 and read("meta/info.json")["video_path"] is None


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"sides": ("left",)}, "robots"),
        ({"cameras": {"top": (STEADY, 0.0, 0.0)}}, "cameras: {'front': (160, 120)} against {'top'"),
        ({"size": (320, 240)}, "(320, 240)"),
        ({"measured": None}, "measured parts"),
        ({"task": ""}, "--task"),
    ],
)
def test_episodes_that_differ_are_refused_and_nothing_is_left(cli, other, words):
    record(Path("demos/a"), 1.5)
    record(Path("demos/b"), 1.5, **other)
    done = cli("export demos -o set --include-failed --jobs 1")
    assert done.code == 2 and words in done.err and os.listdir() == ["demos"]


def test_a_full_disk_leaves_nothing_and_no_folder_is_overwritten(cli, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    record(Path("demo"))
    assert "nothing is overwritten" in cli("export demo -o demo").err
    monkeypatch.setattr(lerobot, "finish", fail)
    assert "No space left" in cli("export demo -o set").err and os.listdir() == ["demo"]


def test_hdf5_has_acts_layout_and_robomimics(cli):
    record(Path("demo"))
    assert cli("export demo -o set").code == cli("export demo -o act --format hdf5").code == 0
    with h5py.File("act/episode_0.hdf5") as act, h5py.File("act/robomimic.hdf5") as robomimic:
        assert (act["action"][:] == rows()["action"]).all() and act.attrs["task"] == "Wave"
        assert (act["observations/qpos"][:] == rows()["observation.state"]).all()
        assert shown_time(act["observations/images/front"][40]) == pytest.approx(
            rows()["source_time"][40] - START_S, abs=0.001
        )
        demo = robomimic["data/demo_0"]
        assert demo.attrs["num_samples"] == len(demo["obs/front_image"]) == len(demo["actions"]) == len(act["action"])


def test_a_physics_result_gives_its_commands_its_simulated_state_and_a_rendered_camera(cli, block_motions):
    motion = np.load(block_motions / "planned.npz")
    done = cli(f"export {block_motions / 'planned.npz'} -o set --task Lift --render --wrist --fps 10")
    assert done.code == 0 and "copy of the action" not in done.err, done
    names = read("meta/info.json")["features"]["action"]["names"]
    t = rows()["source_time"]
    frames = np.abs(motion["t"][:, None] - t).argmin(axis=0)
    column = motion["joint_names"].tolist().index("index_proximal_joint")
    for feature, entry in (("action", "joint_commands"), ("observation.state", "joint_positions")):
        found = rows()[feature][:, names.index("right_index_proximal_joint.pos")]
        assert found == pytest.approx(motion[entry][frames, column], abs=1e-5)
    assert rows()["action"][:, -7:-4] == pytest.approx(motion["base_position"][frames], abs=1e-5)
    assert len(video_times("set/videos/observation.images.rendered/chunk-000/file-000.mp4")) == len(t)


def test_motion_files_are_trimmed_and_a_failed_audit_is_heeded(cli):
    from hand_retarget import gesture_keypoints

    t = np.arange(180) / 30
    moving = np.array(
        [
            gesture_keypoints(at_s, "right") + 1e-4 * np.sin(t_s)
            for t_s, at_s in zip(t, np.clip(t - 2, 0, 2), strict=True)
        ]
    )
    Path("takes").mkdir()
    np.savez("takes/good.npz", keypoints=moving, t=t, side="right")
    np.savez("takes/lost.npz", keypoints=np.where(t[:, None, None] < 3.5, moving, np.nan), t=t, side="right")
    assert cli("run takes -o motions --jobs 1").code == 0
    assert "Left out motions/lost.npz" in cli("export motions -o whole --task Close --jobs 2").out
    assert cli("audit motions --no-render --jobs 1").code == 1
    done = cli("export motions -o set --task Close --trim --jobs 1")
    assert "Left out motions/lost.npz" in done.out and len(rows(folder="whole")["index"]) == 180
    assert 1.8 <= rows()["source_time"][0] < 3.0 and rows()["source_time"][-1] < 4.4


@pytest.mark.skipif("HAND_RETARGET_LEROBOT" not in os.environ, reason="it needs the Python of a LeRobot environment")
def test_lerobot_itself_loads_it_and_trains_on_it(cli, tmp_path):
    for number, task in enumerate(["Wave", "Make a fist"]):
        record(Path(f"demos/episode_{number}"), 3.0 + number, task=task)
    assert cli("export demos -o set --jobs 1").code == 0
    python = os.environ["HAND_RETARGET_LEROBOT"]
    script = Path(__file__).parents[1] / "support/lerobot_frames.py"
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf"), "PATH": os.defpath}
    subprocess.run([python, script, "set", "frames.npz"], check=True, env=offline)
    loaded = np.load("frames.npz")
    for episode, frame, task, action, state, image in zip(*loaded.values(), strict=True):
        expected = rows(episode)
        assert task == ["Wave", "Make a fist"][episode] and (action == expected["action"][frame]).all()
        assert (state == expected["observation.state"][frame]).all()
        assert shown_time(255 * image.transpose(1, 2, 0)) == pytest.approx(
            expected["source_time"][frame] - START_S, abs=0.001
        )
    assert len(loaded["task"]) == 6
    training = (
        "-m lerobot.scripts.lerobot_train --dataset.repo_id=local/demos --dataset.root=set "
        "--dataset.video_backend=pyav "
        "--policy.type=act --policy.device=cpu --policy.push_to_hub=false --policy.pretrained_backbone_weights=null "
        "--steps=3 --batch_size=2 --num_workers=0 --log_freq=1 --save_checkpoint=false --output_dir=trained"
    )
    log = subprocess.run([python, *training.split()], env=offline, capture_output=True, text=True)
    assert log.returncode == 0 and "loss:" in log.stdout + log.stderr, log.stderr
