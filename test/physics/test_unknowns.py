"""What decides a simulated grasp is stated, or proved by the data, or else the planner refuses."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from episodes import edited
from scipy.spatial.transform import Rotation

from hand_retarget import Retargeter, plan_physics, read_motion, read_recording, retarget
from hand_retarget.core.errors import InputError
from hand_retarget.core.resources import resource_path
from hand_retarget.core.transforms import from_poses, to_poses
from hand_retarget.grasp.physics import planner
from hand_retarget.human.pick_up import BLOCK_M
from hand_retarget.pipeline.loading import load
from hand_retarget.sim.gravity import gravity_notes

HEAVY_KG = 2.25
"""The grasp that was planned for 0.15 kg holds this with a friction of 1, and no longer with 0.65."""


@pytest.fixture
def plain(block_motions):
    return read_motion(block_motions / "plain.npz")


def turned(motion, axis, angle_deg):
    """Return the motion without its table, and with its object's path in another frame."""
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_euler(axis, angle_deg, degrees=True).as_matrix()
    return edited(motion, table=None, object_poses=to_poses(turn @ from_poses(motion.object_poses)))


def test_a_table_states_gravity_and_a_lift_proves_it(plain):
    assert gravity_notes(load(plain)) == []
    assert "so z is up" in gravity_notes(load(turned(plain, "z", 70)))[0]


@pytest.mark.parametrize(("axis", "angle_deg"), [("x", 90), ("x", -90), ("y", 90), ("y", -90), ("x", 180), ("y", 25)])
def test_another_frame_without_a_table_is_refused(plain, axis, angle_deg):
    with pytest.raises(InputError, match="Give --table"):
        plan_physics(turned(plain, axis, angle_deg), mass_kg=0.15)


def test_a_grasp_that_needs_the_default_friction_is_refused_unless_that_is_given(block_motions, plain, monkeypatch):
    planned = read_motion(block_motions / "planned.npz")
    heavy = planned.changed(physics=planned.physics | {"mass_kg": HEAVY_KG})
    monkeypatch.setattr(planner, "plan_physics", lambda *_: heavy)
    with pytest.raises(InputError, match="Give --friction"):
        plan_physics(plain, mass_kg=HEAVY_KG)
    assert plan_physics(plain, mass_kg=HEAVY_KG, friction=1.0) is heavy


def test_motors_of_unknown_strength_are_refused(plain, tmp_path):
    urdf = resource_path("urdf", "human_right.urdf").read_text()
    (tmp_path / "weak.urdf").write_text(urdf.replace('effort="1"', 'effort="0"'))
    hand = Retargeter("human", urdf=tmp_path / "weak.urdf", mode="grasp")
    with pytest.raises(InputError, match="Give `motor"):
        plan_physics(retarget(hand, edited(plain, rows=slice(2)), uses_object=False), mass_kg=0.15)


def test_a_mesh_in_smaller_units_is_refused(block_motions, tmp_path):
    trimesh.creation.box(30 * BLOCK_M).export(tmp_path / "large.obj")
    recording = read_recording(block_motions / "pick_up.npz")
    with pytest.raises(InputError, match="the hand would be inside it"):
        retarget(Retargeter(mode="grasp"), replace(recording, scene=recording.scene.holding(f"{tmp_path}/large.obj")))
