"""`grasp` mode: fit the joints and a floating base to the human's hand at true scale, in contact with the object.

Each frame is solved in a *seed* frame: where the robot's root would be if it had moved just as the human hand did.
"""

from __future__ import annotations

from hand_retarget.human.hand_features import bone, knuckles_centre
from hand_retarget.human.keypoints import BASES, TIPS
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    add,
    compose,
    dot,
    frame_in,
    frame_of_pose,
    inverse,
    lerp,
    norm,
    orthonormal,
    place,
    row,
    scale,
    set_frame,
    set_row,
    smoothstep,
    sub,
    unrotate,
)
from hand_retarget.retargeting.hand.records import DIGITS, Plan, State, Surroundings
from hand_retarget.solver.kinematics import root_frame
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.object_terms import field_at
from hand_retarget.solver.records import Work

# Where each kind of vector begins. The fingertips' come first.
MIDDLE_VECTORS = DIGITS  # They pull each digit's last joint to the human's.
STEADY_VECTORS = 2 * DIGITS  # They keep each fingertip's error as it was in the last frame.
PALM_VECTORS = 3 * DIGITS

PALM_POINTS = ((0.0, 0.03, 0.0), (0.0, -0.03, 0.0), (0.0, 0.0, -0.07))
"""The points that align the palm, relative to the middle of the knuckles in the palm frame."""
FOR_EVER_S = 1e9
"""A time step that lets every filter settle at once."""


@kernel
def solve_grasp(plan: Plan, state: State, work: Work, grid: Floats, dt: float) -> Frame:
    """Update `state.reached`, and return world_from_root."""
    tree = plan.tree
    reach = state.reach
    is_fresh = state.holding or not state.tracked
    palm_from_seed = frame_in(plan.palm_from_root if is_fresh else state.palm_from_root)
    world_from_seed = compose(frame_in(state.human.world_from_palm), palm_from_seed)
    _aim(plan, state, inverse(palm_from_seed))
    _place_surroundings(plan, state, grid, world_from_seed, FOR_EVER_S if is_fresh else dt)
    _hold_steady(plan, state, 0.0 if is_fresh else plan.grasp.steady_s / dt)

    if is_fresh:  # Solve without the object first: a start inside it could come out on the wrong side.
        had_object = reach.has_object
        reach.has_object = 0
        reach.iterations = plan.grasp.first_iterations
        minimise(tree, reach, grid, state.reached[:], work)
        reach.has_object = had_object
    minimise(tree, reach, grid, state.reached[:], work)
    reach.iterations = plan.grasp.iterations

    seed_from_root = root_frame(tree, state.reached[:], work.frames)
    set_frame(state.palm_from_root, orthonormal(compose(palm_from_seed, seed_from_root)))
    for k in range(DIGITS):
        tip = place(frame_in(work.frames[reach.vector_body[k, 1]]), row(reach.vector_site[k], 1))
        set_row(state.tip_offset, k, sub(place(palm_from_seed, tip), row(state.human.points, TIPS[k])))
    return compose(world_from_seed, seed_from_root)


@kernel
def _behind_tip(points: Floats, digit: int, length_m: float) -> Vector:
    """Return the point on a human finger that is so far from its tip, or its base if the finger is shorter."""
    for start in range(TIPS[digit] - 1, BASES[digit] - 1, -1):
        bone_m = norm(bone(points, start))
        if length_m <= bone_m:
            return sub(row(points, start + 1), scale(bone(points, start), length_m / bone_m))
        length_m -= bone_m
    return row(points, BASES[digit])


@kernel
def _aim(plan: Plan, state: State, seed_from_palm: Frame) -> None:
    """Set every vector's target, in the seed frame."""
    points = state.human.points
    targets = state.reach.vector_target
    for k in range(DIGITS):
        set_row(targets, k, place(seed_from_palm, row(points, TIPS[k])))
        set_row(targets, MIDDLE_VECTORS + k, place(seed_from_palm, _behind_tip(points, k, plan.end_link_m[k])))
        set_row(targets, STEADY_VECTORS + k, place(seed_from_palm, add(row(points, TIPS[k]), row(state.tip_offset, k))))
    for k in range(len(PALM_POINTS)):
        set_row(targets, PALM_VECTORS + k, place(seed_from_palm, add(knuckles_centre(points), PALM_POINTS[k])))


@kernel
def _hold_steady(plan: Plan, state: State, stiffness: float) -> None:
    """Penalise changes in the offset between robot and human. This smooths the motion without adding lag."""
    reach = state.reach
    for i in range(plan.tree.driven):
        if i >= plan.motors:
            state.reached[i] = 0.0
        reach.posture[i] = state.reached[i]
        reach.posture_weight[i] = (0.01 + stiffness) * plan.inertia[i]
    for k in range(1 + plan.fingers):
        reach.vector_weight[STEADY_VECTORS + k] = stiffness * plan.grasp.steady_tip


@kernel
def _place_surroundings(plan: Plan, state: State, grid: Floats, world_from_seed: Frame, dt: float) -> None:
    """Put the table and the object in the seed frame, and weight each finger's contact by how near the human's is."""
    reach = state.reach
    scene = state.scene
    up = row(state.scene.table_up, 0)
    reach.has_table = dot(up, up) > 0.0
    reach.has_object = has_object(scene)
    reach.cell_m = scene.cell_m
    set_row(reach.table_up, 0, unrotate(world_from_seed, up))
    reach.table_height = scene.table_height - dot(up, world_from_seed[3])
    if not reach.has_object:
        return
    x, y, z, origin = inverse(frame_of_pose(scene.object_pose))
    grid_from_world = (x, y, z, sub(origin, row(scene.grid_corner, 0)))
    set_frame(reach.grid_from_root, compose(grid_from_world, world_from_seed))
    for k in range(1 + plan.fingers):
        gap_m = 1.0
        for point in range(TIPS[k] - 2, TIPS[k] + 1):
            distance_m, _ = field_at(grid, place(grid_from_world, row(state.keypoints, point)), scene.cell_m)
            gap_m = min(gap_m, distance_m)
        body = reach.vector_body[k, 1]
        weight = plan.grasp.thumb_touch if k == 0 else plan.grasp.finger_touch
        wanted = weight * smoothstep(gap_m, plan.grasp.touch_from_m, plan.grasp.touching_m)
        reach.touch_weight[body] = lerp(reach.touch_weight[body], wanted, dt / (dt + plan.grasp.touch_s))
    thumb = reach.vector_body[0, 1]
    heel = plan.tree.parent[thumb]
    reach.touch_weight[heel] = plan.grasp.thumb_heel * reach.touch_weight[thumb]
    reach.touch_gap[heel] = plan.grasp.heel_gap_m


@kernel
def has_object(scene: Surroundings) -> bool:
    """Return whether there is a mesh, and a pose for it that is finite and has a rotation."""
    pose = scene.object_pose
    squares = pose[3] ** 2 + pose[4] ** 2 + pose[5] ** 2 + pose[6] ** 2
    extent_m = abs(pose[0]) + abs(pose[1]) + abs(pose[2])
    return bool(scene.cell_m > 0.0 and 0.25 < squares < 4.0 and extent_m < 1e6)
