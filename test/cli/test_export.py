"""`hand-retarget export`."""

import io
import json
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
from demonstrations import START_S, depth_picture, picture_file, record, shown_time, video_times
from PIL import Image

from hand_retarget import read_motion, write_motion
from hand_retarget.core.transforms import from_poses, to_poses
from hand_retarget.dataset import lerobot
from hand_retarget.dataset.observation import Observer
from hand_retarget.episode.tracks import Track

VIDEO = "set/videos/observation.images.front/chunk-000/file-{:03d}.mp4"
STEADY = np.arange(0.011, 3.0, 1 / 30)


def rows(episode=0, folder="set"):
    table = pq.read_table(f"{folder}/data/chunk-000/file-{episode:03d}.parquet")
    return {name: np.array(values) for name, values in table.to_pydict().items()}


def read(name):
    return json.loads(Path("set", name).read_text())


def times_s(episode=0):
    return 1e-9 * rows(episode)["source_time_ns"] - START_S


@pytest.fixture(scope="module")
def good(made_once):
    """A demonstration with its verdict, as its recorder leaves it."""
    from hand_retarget.audit.demonstration import audit_demonstration
    from hand_retarget.audit.run import AuditOptions

    return made_once("exported", lambda folder: audit_demonstration(record(folder), AuditOptions(renders=False)))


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
    assert video_times(VIDEO.format(1)) == pytest.approx(times_s(1), abs=0.001)
    assert second["source_time"].astype(np.float32) == pytest.approx(times_s(1), abs=1e-5)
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


@pytest.mark.parametrize(("rate_hz", "behind"), [(60, 1), (15, 2)])
def test_a_state_that_is_not_measured_is_the_command_before_the_action(cli, rate_hz, behind):
    record(Path("demo"), measured=None, cameras={}, sides=("right", "left"), rate_hz=rate_hz)
    done = cli("export demo -o set --task Grip")
    action = rows()["action"]
    state = rows()["observation.state"]
    assert "Not measured: left, right" in done.out, done
    assert np.array_equal(state[behind:], action[:-behind]) and np.array_equal(state[0], action[0])
    assert np.abs(state - action).max() > 0.05
    assert read("export_report.json")["state_is_measured"] == {"left": False, "right": False}
    assert action.shape[1] == 12 and read("meta/info.json")["video_path"] is None


def test_an_arm_that_is_sent_poses_has_those_as_its_action():
    t = np.array([1.0, 2.0, 3.0])
    joints = Track(t, np.column_stack([t, -t]), ("shoulder", "elbow"))
    sent = Track(t[1:], np.array([[0.1, 0.2, 0.3, 1.0, 0.0, 0.0, 1e-9], [0.4, 0.5, 0.6, -1.0, 0.0, 0.0, 0.0]]))
    tracks = {"arm/command": joints, "arm/measured": joints, "right/flange_command": sent}
    observer = Observer(tracks, {"arm": joints.names}, 1.0)
    action = observer.action(t + 0.5)
    assert action.names[:4] == ("right_flange.x", "right_flange.y", "right_flange.z", "right_flange.qx")
    assert action.values[:, :4].tolist() == [[0.1, 0.2, 0.3, 1.0], [0.1, 0.2, 0.3, 1.0], [0.4, 0.5, 0.6, 1.0]]
    assert observer.state(t).names == ("shoulder.pos", "elbow.pos")


def from_one_second(damage):
    def picture(camera, t_s, size):
        return picture_file(camera, t_s, size) if t_s < 1.0 else damage(camera, t_s, size)

    return {"picture": picture}


BAD = {
    "changes its size": from_one_second(lambda camera, t_s, _: picture_file(camera, t_s, (80, 60))),
    "cut short": from_one_second(lambda *given: ("jpeg", picture_file(*given)[1][:900])),
    "'h264'": {"picture": lambda *_: ("h264", bytes(99))},
    "robots: {'left'": {"sides": ("left",)},
    "cameras: {'top': 160x120 RGB} against {'front'": {"cameras": {"top": (STEADY, 0.0, 0.0)}},
    "80x60": {"size": (80, 60)},
    "measured parts": {"measured": None},
    "--task": {"task": ""},
}


@pytest.fixture(scope="module")
def bad_ones_first(tmp_path_factory, good):
    folder = tmp_path_factory.mktemp("demos")
    for number, options in enumerate(BAD.values()):
        record(folder / f"a{number}", **options)
    for name in ("b_truncated", "c", "d"):
        shutil.copytree(good, folder / name)
    os.truncate(folder / "b_truncated/bag/recording.db3", (good / "bag/recording.db3").stat().st_size * 9 // 10)
    (folder / "b_garbage.npz").write_bytes(b"PK")
    return folder


@pytest.mark.parametrize("options", ["", "--include-failed --format hdf5"])
def test_no_bad_episode_stops_the_others(cli, bad_ones_first, options):
    done = cli(f"export {bad_ones_first} -o set --jobs 1 {options}")
    assert done.code == 1, done
    report = read("export_report.json")
    reasons = {Path(path).name: " ".join(found) for path, found in report["left_out"].items()}
    for number, words in enumerate(BAD):
        assert words in reasons[f"a{number}"] and reasons[f"a{number}"].split()[-1] in done.out
    exported = [Path(episode["source"]).name for episode in report["episodes"]]
    if options:
        assert exported == ["b_truncated", "c", "d"] and "included, though" in done.err
        assert sorted(Path("set").glob("episode_*")) == [Path(f"set/episode_{number}.hdf5") for number in range(3)]
    else:
        assert exported == ["c", "d"] and "truncated" in reasons["b_truncated"]
        assert video_times(VIDEO.format(1)) == pytest.approx(times_s(1), abs=0.001)


def test_two_kinds_that_are_equally_common_are_refused_and_nothing_is_left(cli, good):
    shutil.copytree(good, "demos/a")
    record(Path("demos/b"), size=(80, 60))
    done = cli("export demos -o set --jobs 1")
    assert done.code == 2 and "160x120 RGB} against {'front': 80x60" in done.err and os.listdir() == ["demos"]


def test_cameras_are_chosen_by_name_or_topic_and_only_those_are_judged(cli):
    shots = (STEADY, 0.03, 0.0)
    record(Path("demo"), cameras={"front": shots, "small": shots, "top": (STEADY[:40], 0.03, 0.0)})
    Path("demo/bag").rename("bag")
    with closing(sqlite3.connect("bag/recording.db3")) as database, database:
        for name, topic in [("front", "/cam/image_raw"), ("small", "/side/image"), ("top", "/side/image/compressed")]:
            database.execute("UPDATE topics SET name = ? WHERE name = ?", [topic, f"/cameras/{name}/compressed"])
    Path("bag/metadata.yaml").unlink()

    def cameras(options):
        done = cli(f"export bag -o set --task Wave {options}")
        if done.code:
            return done.err
        found = [key.rpartition(".")[2] for key in read("meta/info.json")["features"] if ".images." in key]
        shutil.rmtree("set")
        return found

    assert cameras("") == ["cam", "side"]
    assert cameras("--cameras wrist=/side/image,cam") == ["wrist", "cam"]
    assert "camera.side: It has stalled" in cameras("--cameras /side/image/compressed")
    assert "no camera /nothing. For --cameras, it has: cam, side, /cam/image_raw" in cameras("--cameras /nothing")
    assert "--render draws only motion files" in cameras("--render")
    assert cli("export demo -o set --cameras a=x,a=y").code == 2


def test_a_bad_camera_that_is_not_chosen_does_no_harm(cli):
    record(Path("demo"), cameras={"top": (STEADY[:40], 0.03, 0.0)})
    assert cli("export demo -o set --cameras none").code == 0 and len(rows()["index"]) == 90


def test_a_full_disk_leaves_nothing_and_no_folder_is_overwritten(cli, good, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    shutil.copytree(good, "demo")
    assert "nothing is overwritten" in cli("export demo -o demo").err
    monkeypatch.setattr(lerobot, "finish", fail)
    assert "No space left" in cli("export demo -o set").err and os.listdir() == ["demo"]


def test_hdf5_has_acts_layout_and_robomimics_and_both_formats_keep_depth(cli):
    for name, duration_s in (("a", 3.0), ("b", 3.5)):
        shots = (np.arange(0.011, duration_s, 1 / 30), 0.03, 0.0)
        record(Path("demos", name), duration_s, dict.fromkeys(("front", "small", "depth"), shots))
    assert cli("export demos/a -o set").code == cli("export demos -o act --format hdf5 --jobs 1").code == 0
    table = rows()
    frames = len(table["index"])
    t_s = times_s()[40]
    assert np.array_equal(Image.open(io.BytesIO(table["observation.images.depth"][40]["bytes"])), depth_picture(t_s))
    assert read("meta/info.json")["features"]["observation.images.depth"]["info"]["depth_unit"] == "mm"

    with h5py.File("act/episode_0.hdf5") as act, h5py.File("act/episode_1.hdf5") as longer:
        assert act.attrs["frames"] == frames < len(act["action"]) == len(longer["action"])
        assert (act["action"][:frames] == table["action"]).all() and act.attrs["task"] == "Wave"
        assert (act["action"][frames:] == table["action"][-1]).all()
        assert (act["observations/qpos"][:frames] == table["observation.state"]).all()
        assert act["observations/qvel"][1:frames] == pytest.approx(30 * np.diff(table["observation.state"], axis=0))
        images = act["observations/images"]
        assert images["front"].shape == images["small"].shape == (len(longer["action"]), 120, 160, 3)
        assert shown_time(images["front"][40]) == pytest.approx(t_s, abs=0.001)
        assert np.array_equal(images["front"][-1], images["front"][frames - 1])
        assert np.array_equal(act["observations/depth/depth"][40, ..., 0], depth_picture(t_s))

    with h5py.File("act/robomimic.hdf5") as robomimic:
        demo = robomimic["data/demo_0"]
        assert demo.attrs["num_samples"] == len(demo["obs/front_image"]) == len(demo["actions"]) == frames
        scaling = robomimic["action_normalization_stats/actions"]
        assert np.abs(demo["actions"]).max() < 1.0 < table["action"].max()
        assert scaling["scale"] * demo["actions"][:] + scaling["offset"] == pytest.approx(table["action"], abs=1e-6)
        assert demo["obs/small_image"].shape[1:] == (64, 80, 3)
        assert shown_time(demo["next_obs/small_image"][39]) == pytest.approx(t_s, abs=0.001)
        assert np.array_equal(demo["next_obs/depth_depth"][-1], demo["obs/depth_depth"][-1])


def test_a_physics_result_gives_its_commands_its_simulated_state_and_a_rendered_camera(cli, block_motions):
    motion = np.load(block_motions / "planned.npz")
    done = cli(f"export {block_motions / 'planned.npz'} -o set --task Lift --render --wrist --fps 3")
    assert done.code == 0 and "Not measured: wrists." in done.out, done
    names = read("meta/info.json")["features"]["action"]["names"]
    t = rows()["source_time"]
    frames = np.abs(motion["t"][:, None] - t).argmin(axis=0)
    column = motion["joint_names"].tolist().index("index_proximal_joint")
    for feature, entry in (("action", "joint_commands"), ("observation.state", "joint_positions")):
        found = rows()[feature][:, names.index("right_index_proximal_joint.pos")]
        assert found == pytest.approx(motion[entry][frames, column], abs=1e-5)
    wrists = rows()["action"][:, -7:]
    assert wrists[:, :3] == pytest.approx(motion["base_position"][frames], abs=1e-5)
    assert rows()["observation.state"][1:, -7:] == pytest.approx(wrists[:-1], abs=1e-6)
    assert len(video_times("set/videos/observation.images.rendered/chunk-000/file-000.mp4")) == len(t)


def test_episodes_that_tilted_cameras_saw_are_level_and_share_one_camera(cli, block_motions):
    level = read_motion(block_motions / "plain.npz")
    Path("motions").mkdir()
    for name, pitch_rad, shift_m in (("a", 2.0, 0.0), ("b", 2.4, 0.0), ("c", 2.2, 0.3)):
        camera_from_table = from_poses(np.array([0.0, 0.0, 0.0, np.sin(pitch_rad / 2), 0, 0, np.cos(pitch_rad / 2)]))
        up = camera_from_table[:3, 2]
        camera_from_table[:3, 3] = shift_m * camera_from_table[:3, 0] - 0.8 * up
        tracks = {
            key: Track(level.t, to_poses(camera_from_table @ from_poses(level.values(key))))
            for key in ("right/base", "object/held")
        }
        points = level.keypoints @ camera_from_table[:3, :3].T + camera_from_table[:3, 3]
        tracks["human/right"] = replace(level.human, values=points)
        tilted = replace(level.changed(tracks), scene=replace(level.scene, table=[*up, -0.8]))
        write_motion(f"motions/{name}.npz", tilted)
    done = cli("export motions -o set --task Lift --wrist --render --fps 1 --format hdf5 --jobs 1 --include-failed")
    assert done.code == 0, done

    pictures = []
    for number, shift_m in enumerate((0.0, 0.0, 0.3)):
        with h5py.File(f"set/episode_{number}.hdf5") as file:
            frames = np.abs(level.t[:, None] - file["source_time"][:, 0]).argmin(axis=0)
            wanted = from_poses(level.values("right/base")[frames])
            wanted[:, 0, 3] += shift_m
            assert from_poses(file["action"][:, -7:].astype(float)) == pytest.approx(wanted, abs=1e-5)
            pictures.append(file["observations/images/rendered"][-1])
    assert (pictures[0] != pictures[1]).mean() < 0.001
    assert 0.001 < (pictures[0] != pictures[2]).mean() < 0.1  # The hand is elsewhere, before the same table.


def test_motion_files_are_audited_and_trimmed(cli):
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
    done = cli("export motions -o set --task Close --trim --jobs 1")
    assert "Left out motions/lost.npz" in done.out and "1 of 2 episodes" in done.out
    assert 1.8 <= rows()["source_time"][0] < 3.0 and rows()["source_time"][-1] < 4.4
    assert cli("export motions -o whole --task Close --include-failed --jobs 2").code == 0
    assert len(rows(folder="whole")["index"]) == 180 and sorted(os.listdir()) == ["motions", "set", "takes", "whole"]
