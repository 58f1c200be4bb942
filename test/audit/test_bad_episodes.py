"""The shared bad episodes fail, each for its stated reason. Long episodes and bodies are reported rightly."""

from dataclasses import replace

import numpy as np
import pytest
from figures import marching, write_figure
from typer.testing import CliRunner

from hand_retarget import AuditOptions, audit_file, load_thresholds
from hand_retarget.audit.gates.body import body_gates
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.measures.stretches import Clock
from hand_retarget.audit.reports.panels import motion_panels
from hand_retarget.audit.reports.plots import plot
from hand_retarget.cli.main import app
from hand_retarget.pipeline.loading import open_episode

REASONS = {
    "ball_lost_in_long_episode": {"object_tracking": "lost in frames 530 to 584, while it is held"},
    "ball_wrong_object_track": {"object_use": "never touched or carried"},
    "frozen_thumb_no_pinch": {"thumb": "does not follow"},
    "grasp_frozen_far": {"wrist": "from the human's", "fingertips": "from the human's"},
    "lost_after_1s_of_16": {"coverage": "lost for the last 15.0 s"},
    "one_tracked_frame": {"coverage": "Only 0.03 s"},
    "open_while_human_fist": {"finger_level": "the robot's is 0% closed, and the human's 100%"},
    "t_zero": {"times": "`t` does not increase"},
    "tracker_frozen": {"live_input": "repeats one pose exactly for 16.0 s"},
}


@pytest.mark.parametrize("name", REASONS)
def test_a_shared_bad_episode(shared, tmp_path, name):
    verdict = audit_file(shared / f"cases/episodes/{name}.npz", tmp_path, AuditOptions(renders=False))
    failed = {gate.name: gate.reason for gate in verdict.gates if gate.outcome == "fail"}
    assert all(words in failed.get(gate, "") for gate, words in REASONS[name].items()), failed


def test_plots_do_not_grow_with_the_episode(teleop):
    measurements = Measurements(teleop, load_thresholds())
    _, *others = motion_panels(measurements, 0.0)
    track = teleop.hands["right"]
    noise = np.random.default_rng(0).uniform(0.0, 1.0, (100_000, track.joint_positions.shape[1]))
    measurements.postures["right"].track = replace(track, joint_positions=track.joint_positions[0] + noise)
    measurements.clock = Clock(np.arange(len(noise)) / 30)
    travel, *_ = motion_panels(measurements, 0.0)
    assert "Travel" in travel.title
    assert len(plot([travel, *others], (0.0, len(noise) / 30))) < 600_000


def test_a_bodys_gates_count_untracked_frames_too_and_see_the_recorded_human(tmp_path):
    np.savez(tmp_path / "march.npz", **marching())
    profile = write_figure(tmp_path)
    (heedless := tmp_path / "heedless.yaml").write_text(profile.read_text().partition("keep_apart")[0])
    bodies = []
    for robot in (profile, heedless):
        words = "run", tmp_path / "march.npz", "-o", tmp_path / "m.npz", "--robot", robot
        assert CliRunner().invoke(app, list(map(str, words))).exit_code == 0
        episode = open_episode(tmp_path / "m.npz")
        bodies.append(episode.parts["body"])
    bases = bodies[0].world_from_root.copy()
    bases[40, 1, 3] += 0.3
    faulty = replace(bodies[0], world_from_root=bases, joint_positions=bodies[1].joint_positions)

    def frames_named(lost):
        body = replace(faulty, tracked=np.arange(len(episode.t)) >= lost)
        reasons = {gate.name: gate.reason for gate in body_gates(episode, body, load_thresholds())}
        return [int(reasons[f"body.{name}"].split("in frame ")[1].split()[0]) for name in ("flips", "self_collision")]

    assert frames_named(5) == frames_named(0) and frames_named(0)[0] in (40, 43)

    def failing(body):
        return [gate.name for gate in body_gates(episode, body, load_thresholds()) if gate.fails]

    fields = ("joint_positions", "world_from_root", "fitted_human")
    frozen = {name: getattr(bodies[0], name)[:1].repeat(len(episode.t), axis=0) for name in fields}
    assert "body.following" not in failing(bodies[0])
    assert "body.following" in failing(replace(bodies[0], **frozen))
