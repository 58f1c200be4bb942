import numpy as np
import pytest
import trimesh
from episodes import edited
from scenes import save_ball_grasp

from hand_retarget import Retargeter, Status, read_recording, retarget
from hand_retarget.core.errors import ConfigError, ModelError
from hand_retarget.core.transforms import apply, from_poses, to_poses
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.solver.minimise import evaluate
from hand_retarget.solver.object_terms import field_at


def skin(hand, motion):
    """Each link's true collision surface, in every frame."""
    bases = from_poses(np.hstack([motion.base_position, motion.base_quaternion]))
    frames = bases[:, None] @ hand.model.link_transforms(motion.joint_positions)
    for link, name in enumerate(hand.model.link_names):
        shapes = hand.model.robot.shapes(name, "collision")
        if shapes:
            points = np.vstack([shape.mesh().vertices[::3] for shape in shapes])
            yield name, points @ frames[:, link, :3, :3].swapaxes(1, 2) + frames[:, link, None, :3, 3]


def gaps_to_ball(hand, motion, radius):
    centres = motion.object_poses[:, None, :3]
    return {name: np.linalg.norm(points - centres, axis=2).min(1) - radius for name, points in skin(hand, motion)}


@pytest.mark.parametrize("side", ["left", "right"])
def test_it_touches_a_ball_that_it_would_otherwise_pierce(tmp_path, side):
    recording = read_recording(save_ball_grasp(tmp_path, side))
    hand = Retargeter(side=side, mode="grasp")
    radius = np.ptp(load_object(recording.scene.held_mesh).vertices[:, 0]) / 2
    blind = gaps_to_ball(hand, retarget(hand, edited(recording, object_mesh=None)), radius)
    motion = retarget(hand, recording)
    gaps = gaps_to_ball(hand, motion, radius)
    assert min(map(min, blind.values())) < -0.003 < -0.0015 < min(map(min, gaps.values()))
    assert max(gaps["thumb_distal"][50:110].max(), gaps["index_intermediate"][50:110].max()) < 0.003
    assert min(gap[-1] for gap in gaps.values()) > 0.02
    assert set(motion.status) == {"ok"}


def test_it_stays_above_the_table_and_moves_with_the_whole_scene(tmp_path):
    recording = read_recording(save_ball_grasp(tmp_path))
    hand = Retargeter(mode="grasp")
    assert min(points[..., 2].min() for _, points in skin(hand, retarget(hand, recording))) < 0.005
    recording = edited(recording, table=[0, 0, 2, 0.03])
    motion = retarget(hand, recording)
    assert min(points[..., 2].min() for _, points in skin(hand, motion)) > 0.013
    move = from_poses([1, -2, 3, 0.3, 0.5, -0.1, 0.8])
    moved = edited(
        recording,
        keypoints=apply(move, recording.keypoints),
        object_poses=to_poses(move @ from_poses(recording.object_poses)),
        table=[*move[:3, 2], move[:3, 2] @ move[:3, 3] + 0.015],
    )
    np.testing.assert_allclose(retarget(hand, moved).joint_positions, motion.joint_positions, atol=1e-5)


def test_the_gradient_of_the_whole_cost(tmp_path):
    recording = read_recording(save_ball_grasp(tmp_path))
    hand = Retargeter(mode="grasp")
    retarget(hand, edited(recording, rows=slice(60), table=[0, 0, 1, 0.015]))
    tree = hand._plans[0].tree
    state = hand._states[0]
    q = state.reached[:12] + np.repeat([0.03, 0.001], 6)
    work = hand._works[0]

    def cost(q):
        return evaluate(tree, state.reach, hand._grid.astype(float), q, work)

    expected = [(cost(q + step) - cost(q - step)) / 2e-8 for step in 1e-8 * np.eye(12)]
    cost(q)
    pressed = np.minimum(work.contact_gap[: work.contacts], 0.0)
    assert pressed.any()
    gradient = work.gradient[:12] + state.reach.collision_weight * pressed @ work.contact_slope[: work.contacts, :12]
    np.testing.assert_allclose(gradient, expected, atol=1e-7)


def spoiled(kind):
    mesh = trimesh.creation.icosphere(3, 0.04)
    faces = mesh.faces.copy()
    random = np.random.default_rng(0)
    if kind == "holes":
        faces = faces[random.random(len(faces)) > 0.03]
    flips = {"inside out": slice(None), "some flipped": random.random(len(faces)) < 0.4}.get(kind, slice(0))
    faces[flips] = faces[flips, ::-1]
    return trimesh.Trimesh(mesh.vertices[faces].reshape(-1, 3), np.arange(faces.size).reshape(-1, 3), process=False)


@pytest.mark.parametrize("kind", ["seams", "holes", "inside out", "some flipped"])
def test_distances_are_right_on_a_spoiled_mesh(tmp_path, kind):
    spoiled(kind).export(tmp_path / "ball.stl")
    grid = load_object(tmp_path / "ball.stl").grid
    points = np.random.default_rng(0).uniform(-0.06, 0.06, (300, 3))
    points = points[np.abs(np.linalg.norm(points, axis=1) - 0.04) > 0.004]
    found = [field_at(grid.values, tuple(point - grid.corner), grid.cell_m)[0] for point in points]
    np.testing.assert_allclose(found, np.linalg.norm(points, axis=1) - 0.04, atol=0.0007)


def test_a_lacking_object_pose_is_said_and_the_hand_goes_on(tmp_path):
    trimesh.creation.box([0.05] * 3).export(tmp_path / "box.ply")
    hand = Retargeter(mode="grasp", object_mesh=tmp_path / "box.ply")
    poses = [None, ((np.nan,) * 3, (0, 0, 0, 1)), ((1, 1, 1), (0, 0, 0, 0)), "no", ((1, 1, 1), (0, 0, 0, 1))]
    statuses = [hand.step(gesture_keypoints(0, "right"), t / 30, pose).status for t, pose in enumerate(poses)]
    assert statuses == [Status.NO_OBJECT_POSE] * 4 + [Status.OK]
    assert Retargeter(**hand.arguments).arguments == hand.arguments


def test_a_scene_that_cannot_be_used_is_refused(tmp_path):
    trimesh.creation.box([50] * 3).export(tmp_path / "box.obj")
    (tmp_path / "text.obj").write_text("hello")
    for arguments, error, words in [
        ({"object_mesh": tmp_path / "box.obj"}, ModelError, "Scale it to metres"),
        ({"object_mesh": tmp_path / "text.obj"}, ModelError, "text.obj"),
        ({"object_mesh": tmp_path / "absent.obj"}, ModelError, "cannot be read"),
        ({"table": (0, 0, 0, 1)}, ConfigError, "is no plane"),
        ({"table": (0, 0, 1, 0), "mode": "teleop"}, ConfigError, "Choose the mode grasp"),
    ]:
        with pytest.raises(error, match=words):
            Retargeter(**{"mode": "grasp"} | arguments)
