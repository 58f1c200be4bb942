"""`vector` mode: match vectors between the robot's links to vectors between keypoints, as the profile lists them."""

from __future__ import annotations

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.vectors import frame_in, norm, place, rotate, row, scale, set_row, sub
from hand_retarget.retargeting.hand.records import Plan, State

ABSOLUTE = -1
"""Used as a vector's first keypoint, this makes the target a position."""
PLAIN, THUMB_TO_FINGER, FINGER_TO_FINGER = range(3)

# DexPilot's method snaps a near pinch shut: its vector gets this length, and this factor on its weight.
SNAPPED_M = 1e-4
SNAPPED_WEIGHT = 200.0

# It holds apart two fingers that both pinch, in the same way.
KEPT_APART_M = 0.03
KEPT_APART_WEIGHT = 400.0


@kernel
def aim_vectors(plan: Plan, state: State) -> None:
    """Set each vector's target to the human's vector, scaled."""
    terms = plan.terms
    points = state.human.points
    root_from_palm = frame_in(plan.root_from_palm)
    for k in range(state.reach.vectors):  # The thumb's vectors come before those between fingers.
        head = row(points, terms.keypoints[k, 1])
        if terms.keypoints[k, 0] == ABSOLUTE:
            set_row(state.reach.vector_target, k, place(root_from_palm, scale(head, plan.vector_scale)))
            continue
        vector = sub(head, row(points, terms.keypoints[k, 0]))
        length_m = norm(vector) + 1e-9
        factor = plan.vector_scale
        weight = terms.weight[k]
        if terms.kind[k] == THUMB_TO_FINGER:
            state.snapped[k] = length_m < (terms.release_m if state.snapped[k] else terms.snap_m)
            if state.snapped[k]:
                factor = SNAPPED_M / length_m
                weight *= SNAPPED_WEIGHT
        both_pinch = state.snapped[terms.pinches[k, 0]] and state.snapped[terms.pinches[k, 1]]
        if terms.kind[k] == FINGER_TO_FINGER and both_pinch and length_m < KEPT_APART_M:
            factor = KEPT_APART_M / length_m
            weight *= KEPT_APART_WEIGHT
        set_row(state.reach.vector_target, k, rotate(root_from_palm, scale(vector, factor)))
        state.reach.vector_weight[k] = weight
