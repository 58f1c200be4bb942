"""The kernels run here as plain Python, against the robot model and finite differences."""

import numpy as np
import pytest
from scipy.optimize import minimize

from hand_retarget.core.transforms import from_xyz_rpy, invert
from hand_retarget.kernels.records import new_record
from hand_retarget.kernels.vectors import frame_in, place
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.model import RobotModel
from hand_retarget.solver.collision import collision_term
from hand_retarget.solver.kinematics import add_jacobian, forward
from hand_retarget.solver.minimise import evaluate, minimise
from hand_retarget.solver.object_terms import field_at
from hand_retarget.solver.packing import PackedRobot, add_vector, frame_rows
from hand_retarget.solver.pose_term import posed_frame
from hand_retarget.solver.records import NO_GRID, Work
from hand_retarget.solver.terms import Objective

POSES = pytest.mark.parametrize("q", np.random.default_rng(0).uniform(-1, 1, (3, 4)) * (1, 0.05, 3, 1))
POINT = (0.01, -0.02, 0.03)


def differences(function, q, step=1e-6):
    return np.array([(function(q + move) - function(q - move)) / (2 * step) for move in step * np.eye(len(q))])


@pytest.fixture
def packed(odd_urdf):
    return PackedRobot(RobotModel(read_urdf(odd_urdf)))


@pytest.fixture
def objective(packed):
    objective = new_record(Objective)
    objective.posture_weight = 1e-4
    objective.longest_step = 0.5
    objective.iterations = 200
    objective.exact_hessian = 1
    add_vector(objective, packed.site("g", POINT), packed.site("f", POINT), 2.0)
    add_vector(objective, packed.site("root"), packed.site("c", POINT))
    objective.vector_target[:2] = (0.05, 0.02, -0.03), (0.1, 0.0, 0.0)
    return objective


@POSES
@pytest.mark.parametrize("link", ["c", "f", "g"])
def test_positions_and_jacobians(packed, link, q):
    model = packed.model
    site = packed.site(link, POINT)
    work = new_record(Work)

    def position(q):
        return (model.link_transforms(model.expand(q))[model.link_index(link)] @ (*POINT, 1))[:3]

    forward(packed.tree, q, work.frames)
    point = place(frame_in(work.frames[site.body]), site.point)
    add_jacobian(packed.tree, work.frames, site.body, point, 1.0, work.jacobian)
    np.testing.assert_allclose(point, position(q), atol=1e-12)
    np.testing.assert_allclose(work.jacobian[:4], differences(position, q), atol=1e-8)


@POSES
def test_gradient_and_hessian_of_the_cost(packed, objective, q):
    work = new_record(Work)

    def cost_and_gradient(q):
        return np.array([evaluate(packed.tree, objective, NO_GRID, q, work), *work.gradient[:4]])

    expected = differences(cost_and_gradient, q)
    evaluate(packed.tree, objective, NO_GRID, q, work)
    np.testing.assert_allclose(work.gradient[:4], expected[:, 0], atol=1e-9)
    np.testing.assert_allclose(np.tril(work.hessian[:4, :4]), np.tril(expected[:, 1:]), atol=1e-8)


def test_the_minimum_within_tight_limits_is_scipys(packed, objective):
    tree = packed.tree
    q = np.zeros(4)
    work = new_record(Work)
    tree.lower[:4] = -0.3
    tree.upper[:4] = 0.2
    cost = minimise(tree, objective, NO_GRID, q, work)
    reference = minimize(
        lambda q: 1e4 * evaluate(tree, objective, NO_GRID, q, work), np.zeros(4), bounds=[(-0.3, 0.2)] * 4
    )
    assert cost <= 1e-4 * reference.fun + 1e-10
    assert q.min() >= -0.3
    assert q.max() <= 0.2
    assert np.isin(q, (-0.3, 0.2)).any()


def test_the_slope_of_each_contact():
    packed = PackedRobot(load_hand(load_profile("inspire"), "right").model)
    work = new_record(Work)
    packed.add_capsules()
    packed.set_pairs([(packed.site("thumb_distal").body, packed.site("index_intermediate").body)])
    objective = new_record(Objective)
    objective.collision_weight = 1.0

    def gaps(q):
        forward(packed.tree, q, work.frames)
        collision_term(packed.tree, objective, q, work)
        return work.contact_gap[: work.contacts].copy()

    q = np.array([1.15, 0.5, 0.75, 0, 0, 0])
    expected = differences(gaps, q)
    assert gaps(q).min() < 0
    np.testing.assert_allclose(work.contact_slope[: work.contacts, :6], expected.T, atol=1e-7)


def gradient_with_contacts(packed, objective, grid, q):
    """Return the cost's gradient, with the share of the contacts that the step would add, and the scratch memory."""
    work = new_record(Work)
    evaluate(packed.tree, objective, grid, q, work)
    depths = np.minimum(work.contact_gap[: work.contacts], 0.0)
    pressing = objective.collision_weight * depths @ work.contact_slope[: work.contacts, :4]
    return work.gradient[:4] + pressing, work


def assert_gradient_is_right(packed, objective, grid, q):
    """Compare the gradient with finite differences, and return the scratch memory."""
    expected = differences(lambda q: evaluate(packed.tree, objective, grid, q, new_record(Work)), q, step=1e-7)
    gradient, work = gradient_with_contacts(packed, objective, grid, q)
    assert np.linalg.norm(expected) > 1e-5
    np.testing.assert_allclose(gradient, expected, atol=1e-6 * np.linalg.norm(expected))
    return work


def pose_objective(packed, q, shift_m, turn_rad):
    """Return an objective with one pose term, whose target is shifted and turned from where the frame is at q."""
    objective = new_record(Objective)
    objective.poses = 1
    objective.pose_body[0] = packed.site("f").body
    objective.body_from_pose[0] = frame_rows(from_xyz_rpy(POINT, (0.2, -0.4, 0.7)))
    objective.turn_weight[0] = 0.01
    frames = new_record(Work).frames
    forward(packed.tree, q, frames)
    root_from_pose = np.eye(4)
    root_from_pose[:3] = np.transpose(posed_frame(objective, 0, frames))
    miss = from_xyz_rpy(shift_m * np.array([0.6, 0.0, -0.8]), turn_rad * np.array([0.8, 0.36, -0.48]))
    objective.pose_target[0] = frame_rows(root_from_pose @ miss)
    return objective


@POSES
@pytest.mark.parametrize(("shift_m", "turn_rad"), [(0.005, 0.0), (0.3, 0.0), (0.0, 0.05), (0.0, 2.0), (0.05, 0.5)])
def test_gradient_of_the_pose_term_below_and_above_its_knees(packed, q, shift_m, turn_rad):
    assert_gradient_is_right(packed, pose_objective(packed, q, shift_m, turn_rad), NO_GRID, q)


@POSES
def test_hessian_of_the_pose_term_is_exact_at_the_target(packed, q):
    objective = pose_objective(packed, q, 0.0, 0.0)
    expected = differences(lambda q: gradient_with_contacts(packed, objective, NO_GRID, q)[0], q)
    _, work = gradient_with_contacts(packed, objective, NO_GRID, q)
    np.testing.assert_allclose(np.tril(work.hessian[:4, :4]), np.tril(expected), atol=1e-7)


CELL_M = 0.01
BALL_CENTRE = np.full(3, 0.1)
BALL_RADIUS_M = 0.04
SPHERE_RADIUS_M = 0.01


@pytest.fixture(scope="module")
def ball():
    """The distance grid of a ball. It is float64, since only compiled code widens the values of a float32 grid."""
    points = CELL_M * np.moveaxis(np.indices((21, 21, 21)), 0, -1)
    return np.linalg.norm(points - BALL_CENTRE, axis=-1) - BALL_RADIUS_M


def add_sphere(packed, q):
    """Give the link `f` a sphere. Return its body, and its centre at q."""
    site = packed.site("f", POINT)
    groups = [np.empty((0, 4))] * packed.tree.bodies
    groups[site.body] = np.array([[*site.point, SPHERE_RADIUS_M]])
    packed.set_spheres(groups)
    packed.tree.capsule_start[site.body] = site.point
    packed.tree.capsule_end[site.body] = site.point
    packed.tree.capsule_radius[site.body] = SPHERE_RADIUS_M
    frames = new_record(Work).frames
    forward(packed.tree, q, frames)
    return site.body, np.array(place(frame_in(frames[site.body]), site.point))


def ball_objective(centre, gap_m):
    """Return an objective whose ball is this far from a sphere. Its grid is turned against the robot's root."""
    way = np.array([0.48, 0.64, 0.6])
    in_grid = BALL_CENTRE + (BALL_RADIUS_M + SPHERE_RADIUS_M + gap_m) * way
    objective = new_record(Objective)
    objective.has_object = 1
    objective.cell_m = CELL_M
    objective.grid_from_root = frame_rows(from_xyz_rpy(in_grid, (0.5, -0.3, 1.1)) @ invert(from_xyz_rpy(centre)))
    objective.collision_weight = 10.0
    objective.touch_knee_m = 0.005
    return objective


@pytest.mark.parametrize("point", [(0.123, 0.087, 0.141), (0.263, 0.087, 0.141), (-0.05, 0.31, 0.141), (1, -1, 1)])
def test_gradient_of_the_distance_inside_and_outside_the_grid(ball, point):
    expected = differences(lambda point: field_at(ball, tuple(point), CELL_M)[0], np.array(point, float))
    np.testing.assert_allclose(field_at(ball, point, CELL_M)[1], expected, atol=1e-7)


@POSES
def test_gradient_of_a_sphere_inside_the_object(packed, ball, q):
    _, centre = add_sphere(packed, q)
    work = assert_gradient_is_right(packed, ball_objective(centre, -0.006), ball, q)
    assert work.contacts == 1


@POSES
@pytest.mark.parametrize("gap_m", [0.004, 0.03, 0.2])
def test_gradient_of_the_pull_toward_the_object(packed, ball, q, gap_m):
    body, centre = add_sphere(packed, q)
    objective = ball_objective(centre, gap_m)
    objective.touch_weight[body] = 2.0
    objective.touch_gap[body] = 0.001
    work = assert_gradient_is_right(packed, objective, ball, q)
    assert work.contacts == 0


@POSES
def test_gradient_of_a_sphere_below_the_table(packed, q):
    _, centre = add_sphere(packed, q)
    up = np.array([0.36, -0.48, 0.8])
    objective = new_record(Objective)
    objective.has_table = 1
    objective.table_up = up
    objective.table_height = up @ centre
    objective.collision_weight = 10.0
    work = assert_gradient_is_right(packed, objective, NO_GRID, q)
    np.testing.assert_allclose(work.contact_gap[: work.contacts], [-SPHERE_RADIUS_M])
