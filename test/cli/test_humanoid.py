import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from figures import marching, write_figure

from hand_retarget import BodyFit, BodyRetargeter, Source, Status, read_body_motion
from hand_retarget.audit.gates.body import body_gates
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.recordings.bodies import read_body
from hand_retarget.human.bodies import ANKLE, HEAD, HIP, RIGHT, TOE
from hand_retarget.pipeline.loading import load, open_episode
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.run import retarget

G1 = "unitree_g1/g1_29dof_rev_1_0"


def failing(episode):
    return {gate.name[5:] for gate in body_gates(episode, episode.parts["body"], load_thresholds()) if gate.fails}


def joints_of(robot, recording):
    return retarget(robot, recording).values("body/joints")


@pytest.fixture
def march(tmp_path):
    np.savez(tmp_path / "march.npz", **marching())
    return write_figure(tmp_path), read_body(Archive(tmp_path / "march.npz"))


@pytest.mark.parametrize("robot", [f"{G1}_with_inspire_hand_FTP", "unitree_h1/h1"])
def test_the_shared_clips(shared, robot):
    body = BodyRetargeter(urdf=shared / f"robots/{robot}.urdf")
    assert [pose.band for pose in body.fit.poses] == ["good", "good"]
    found = {}
    for clip in ("omomo_box", "mocap_climb"):
        found[clip] = failing(load(retarget(body, read_body(Archive(shared / f"data/bodies/{clip}.npz")))))
    assert found["omomo_box"] == set() and found["mocap_climb"] <= {"skating"}


def test_a_bodys_times_are_converted_as_a_hands_are(tmp_path):
    for name, times, source in (("t", 1000.0, Source(time_units="ms")), ("timestamp_us", 1e6, Source())):
        np.savez(tmp_path / "body.npz", **marching(4), **{name: times * np.arange(4) / 8})
        assert read_body(Archive(tmp_path / "body.npz"), source).t == pytest.approx(np.arange(4) / 8)


def test_kimodos_file_is_the_right_way_up(shared):
    recording = read_body(Archive(shared / "data/bodies/kimodo_soma30.npz"))
    points = recording.human.values[0]
    assert points[HEAD, 2] > 1.5 > 0.1 > points[ANKLE, 2]
    assert recording.t[1] == pytest.approx(1 / 30)
    assert np.cross(points[HIP] - points[HIP + RIGHT], (0, 0, 1)) @ (points[TOE] - points[ANKLE]) > 0.01


def test_amass_through_fit_run_view_and_audit(cli, march, tmp_path):
    result = cli("fit-body figure.urdf --robot figure.yaml -o fit.json")
    assert result.code == 0 and "GBC figure" in result.out and (tmp_path / "fit.png").is_file()
    assert cli("run march.npz -o m.npz --robot figure.yaml --fit fit.json").code == 0
    assert cli("view m.npz --port 0 --duration-s 0.1").code == 0
    result = cli("audit m.npz")
    camera = json.loads((tmp_path / "m_audit/visual_qa_report.json").read_text())["first_camera"]
    assert (camera["distance_m"], camera["field_deg"]) == (1.3, 78.0) and "self_collision" not in result.out
    assert camera["eye"][0] > 1.3 and camera["eye"][2] - camera["target"][2] == pytest.approx(
        1.3 * np.sin(np.radians(8)), abs=1e-5
    )
    motion = read_body_motion(tmp_path / "m.npz")
    np.testing.assert_array_equal(
        joints_of(BodyRetargeter(**motion.provenance.arguments), march[1]), motion.joint_positions
    )
    assert "would be lost" in cli("run march.npz -o march.npz --robot figure.yaml").err
    (tmp_path / "figure.urdf").write_text((tmp_path / "figure.urdf").read_text() + " ")
    assert "Run fit-body again" in cli("run march.npz -o m.npz --robot figure.yaml --fit fit.json").err


def test_each_gate_of_a_body_catches_its_fault(march):
    robot = BodyRetargeter(march[0])
    episode = load(retarget(robot, march[1]))
    body = episode.parts["body"]
    rows = np.arange(60)

    def moved(axis, by):
        bases = body.world_from_root.copy()
        bases[:, axis, 3] += by
        return failing(episode.with_parts(replace(body, world_from_root=bases)))

    assert failing(episode) == set()
    assert "floor" in moved(2, -0.04 * (rows == 30)) and "skating" in moved(0, 0.002 * rows)
    assert "tracking" in moved(1, 0.05) and "flips" in moved(1, 0.2 * (rows > 30))
    heedless = BodyRetargeter(write_without_pairs(march[0]))
    assert "self_collision" in failing(episode.with_parts(replace(body, joint_positions=joints_of(heedless, march[1]))))


def write_without_pairs(profile):
    (other := profile.with_name("other.yaml")).write_text(profile.read_text().partition("keep_apart")[0])
    return other


def test_upper_body_and_fixed_base(march):
    for settings, knee_moves in (({"upper_body": True}, False), ({"floating_base": False}, True)):
        tracks = retarget(BodyRetargeter(march[0], body_settings=settings), march[1]).tracks
        swept = dict(zip(tracks["body/joints"].names, np.ptp(tracks["body/joints"].values, axis=0), strict=True))
        assert not tracks["body/base"].values[:, :3].any() and swept["L_Elbow_z_joint"] > 1.0
        assert swept["L_Knee_y_joint"] > 1.0 if knee_moves else swept["L_Knee_y_joint"] < 1e-4


def test_fingers_follow_under_the_same_frame(march, shared):
    robot = BodyRetargeter(urdf=shared / f"robots/{G1}_with_inspire_hand_DFQ.urdf")
    swept = dict(zip(robot.joint_names, np.ptp(joints_of(robot, march[1]), axis=0), strict=True))
    assert swept["R_index_proximal_joint"] > 1.2 and swept["L_index_proximal_joint"] < 0.01 < swept["left_knee_joint"]


def test_a_bad_frame_holds_the_pose(march):
    robot = BodyRetargeter(march[0])
    points = march[1].human.values[30]
    good = robot.step(points, 1.0)
    bad = {
        Status.NOT_FINITE: np.nan * points,
        Status.WRONG_UNITS: 1e3 * points,
        Status.COLLAPSED: 0 * points,
        Status.WRONG_COUNT: points[:5],
    }
    for status, frame, t in (
        *((status, frame, 1.1) for status, frame in bad.items()),
        (Status.BACKWARD_STAMP, points, 0.5),
    ):
        held = robot.step(frame, t)
        assert held.status is status and (held.joint_positions == good.joint_positions).all()


def test_files_of_version_one_open(march):
    fixtures = Path(__file__).parents[1] / "formats"
    assert BodyFit.read(fixtures / "body_fit_v1.json").scale == pytest.approx(1.0, abs=1e-3)
    assert (
        len(open_episode(fixtures / "body_motion_v1.npz", Overrides(str(march[0]), march[0].with_suffix(".urdf"))).t)
        == 3
    )


def test_the_gpus_launcher_in_numbas_simulator(march, tmp_path):
    pytest.importorskip("numba_cuda")
    program = (
        "import numpy as np; from hand_retarget import BodyRetargeter as R\n"
        "import pathlib, hand_retarget.formats.recordings.bodies as b\n"
        "points = b.read_body(b.Archive(pathlib.Path('march.npz'))).human.values[20]\n"
        "print(np.abs(np.subtract(*(R('figure.yaml', device=d).step(points, 0.0)[0] for d in ('cuda', 'cpu')))).max())"
    )
    simulated = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    assert float(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=simulated)) < 1e-6
