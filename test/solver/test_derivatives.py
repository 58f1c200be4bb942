"""The kernels run here as plain Python, against the robot model and finite differences."""

import numpy as np
import pytest
from scipy.optimize import minimize

from hand_retarget.kernels.records import new_record
from hand_retarget.kernels.vectors import frame_in, place
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.model import RobotModel
from hand_retarget.solver.collision import collision_term
from hand_retarget.solver.kinematics import add_jacobian, forward
from hand_retarget.solver.minimise import evaluate, minimise
from hand_retarget.solver.packing import PackedRobot, add_vector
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
    assert q.min() >= -0.3 and q.max() <= 0.2 and np.isin(q, (-0.3, 0.2)).any()


def test_the_slope_of_each_contact():
    packed = PackedRobot(load_hand(load_profile("inspire"), "right").model)
    work = new_record(Work)
    packed.add_capsules()
    packed.set_pairs([(packed.site("thumb_distal").body, packed.site("index_intermediate").body)])
    (objective := new_record(Objective)).collision_weight = 1.0

    def gaps(q):
        forward(packed.tree, q, work.frames)
        collision_term(packed.tree, objective, q, work)
        return work.contact_gap[: work.contacts].copy()

    q = np.array([1.15, 0.5, 0.75, 0, 0, 0])
    expected = differences(gaps, q)
    assert gaps(q).min() < 0
    np.testing.assert_allclose(work.contact_slope[: work.contacts, :6], expected.T, atol=1e-7)
