"""Capsules fitted to collision shapes. A capsule is a row: both ends of its axis, then its radius, in metres."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from hand_retarget.core.transforms import Array, apply
from hand_retarget.robot.description.shapes import Shape
from hand_retarget.robot.geometry.cache import cached_array

MOST_CAPSULES = 10
"""The most capsules that are fitted to one shape."""
TOLERANCE_M = 0.0003
SPHERES_WITHIN_M = 0.0006
SAME_M = 1e-4


def surface_distances(points: Array, capsules: Array) -> Array:
    """Return (points, capsules): signed distances, negative inside."""
    offsets, _ = _offsets(points[:, None], capsules)
    return np.sqrt((offsets**2).sum(-1)) - capsules[:, 6]


def fit_capsules(shapes: list[Shape], bare_m: float = np.inf) -> Array:
    """Return capsules for one link's shapes.

    A shape that is no capsule counts as its convex hull, whose corners stick out by no more than `bare_m`.
    """
    parts = (_cached_fit(part, bare_m) if isinstance(part, Shape) else part for part in exact_capsules(shapes))
    return np.vstack([np.empty((0, 7)), *parts])


def hull_capsules(points: Array, bare_m: float) -> Array:
    """Return capsules for the convex hull of some points."""
    return cached_array("capsules", np.append(points.round(7), bare_m).tobytes(), lambda: _fit_hull(points, bare_m))


def exact_capsules(shapes: list[Shape]) -> list[Shape | Array]:
    """Return the shapes, with a capsule in place of each sphere and of each cylinder that ends in two spheres."""
    spheres = [(shape.link_from_shape[:3, 3], shape.size[0] / 2) for shape in shapes if shape.kind == "sphere"]
    parts: list[Shape | Array] = []
    caps: set[int] = set()
    for shape in shapes:
        if shape.kind == "sphere":
            continue
        ends = apply(shape.link_from_shape, np.outer((-0.5, 0.5), (0, 0, shape.size[2])))
        radius = shape.size[0] / 2
        matches = [
            {i for i, (centre, r) in enumerate(spheres) if max(*abs(centre - end), abs(r - radius)) < SAME_M}
            for end in ends
        ]
        if shape.kind == "cylinder" and all(matches):
            parts.append(np.array([*ends.ravel(), radius]))
            caps.update(*matches)
        else:
            parts.append(shape)
    return [*parts, *(np.array([*centre, *centre, r]) for i, (centre, r) in enumerate(spheres) if i not in caps)]


def moved_capsules(transform: Array, capsules: Array) -> Array:
    """Return the capsules in another frame."""
    return np.hstack([apply(transform, capsules[:, :3]), apply(transform, capsules[:, 3:6]), capsules[:, 6:]])


def enclosing_capsule(capsules: Array) -> Array:
    """Return one capsule that holds all of them."""
    ends = capsules[:, :6].reshape(-1, 3)
    radii = capsules[:, 6].repeat(2)
    centre = ends.mean(0)
    axis = np.linalg.svd(ends - centre)[2][0]
    along = (ends - centre) @ axis
    bound = np.array([[*(centre + along.min() * axis), *(centre + along.max() * axis), 0.0]])
    return np.array([*bound[0, :6], (surface_distances(ends, bound)[:, 0] + radii).max()])


def spheres_in(capsules: Array, within_m: float = SPHERES_WITHIN_M) -> Array:
    """Return (spheres, 4), centre and radius, that fill the capsules to about `within_m`."""
    kept = np.empty((0, 4))
    for capsule in capsules[np.argsort(-capsules[:, 6], kind="stable")]:
        start = capsule[:3]
        end = capsule[3:6]
        radius = capsule[6]
        count = 1 + int(np.ceil(np.linalg.norm(end - start) / np.sqrt(8.0 * radius * within_m)))
        centres = np.linspace(start, end, count)
        sticks_out = np.linalg.norm(centres[:, None] - kept[:, :3], axis=2) + radius - kept[:, 3]
        needed = (sticks_out > 2.0 * within_m).all(axis=1)
        kept = np.vstack([kept, np.column_stack([centres, np.full(count, radius)])[needed]])
    return kept


def _cached_fit(shape: Shape, bare_m: float) -> Array:
    content = shape.file.read_bytes() if shape.file else shape.kind.encode()
    inputs = content + np.append(shape.size, bare_m).tobytes()
    at_origin = replace(shape, link_from_shape=np.eye(4))
    capsules = cached_array("capsules", inputs, lambda: _fit_hull(np.asarray(at_origin.mesh().vertices), bare_m))
    return moved_capsules(shape.link_from_shape, capsules)


def _fit_hull(vertices: Array, bare_m: float) -> Array:
    """Pick inscribed capsules greedily, then move and inflate them to share the error evenly."""
    from scipy.spatial import ConvexHull

    hull = ConvexHull(vertices, qhull_options="QJ")
    normals = hull.equations[:, :3]
    offsets = hull.equations[:, 3]
    corners = vertices[hull.simplices]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    random = np.random.default_rng(0)
    faces = random.choice(len(corners), 1000, p=areas / areas.sum())
    points = np.einsum("ij,ijk->ik", random.dirichlet(np.ones(3), len(faces)), corners[faces])
    points = np.vstack([points, vertices[random.permutation(hull.vertices)[:300]]])

    # The largest ball inside the hull that touches it at a sampled point.
    touch = points[:250]
    inward = -normals[faces[:250]]
    slopes = 1.0 + inward @ normals.T
    radii = (-(touch @ normals.T + offsets) / np.maximum(slopes, 1e-9) + (slopes < 1e-3)).min(1)
    centres = touch + inward * radii[:, None]
    first, second = random.integers(len(radii), size=(2, 800))
    candidates = np.column_stack([centres[first], centres[second], np.minimum(radii[first], radii[second])])
    distances = surface_distances(points, candidates)

    chosen: list[int] = []
    uncovered = np.full(len(points), np.inf)
    while len(chosen) < MOST_CAPSULES and uncovered.max() > TOLERANCE_M:
        chosen.append(int(np.square(np.square(np.minimum(distances, uncovered[:, None]))).sum(0).argmin()))
        uncovered = np.minimum(uncovered, distances[:, chosen[-1]])
    capsules = _refined(points, candidates[chosen])
    distances = surface_distances(points, capsules)
    growth = np.zeros(len(capsules))
    np.maximum.at(growth, distances.argmin(1), distances.min(1) - bare_m)
    capsules[:, 6] += growth
    return capsules


def _refined(points: Array, capsules: Array) -> Array:
    """Minimise the fourth power of the distance from surface points to the capsules' union, by damped steps."""
    rows = np.arange(len(points))
    damping = 1e-2
    distances = surface_distances(points, capsules)
    for _ in range(80):
        nearest = distances.argmin(1)
        error = distances.min(1)
        offsets, along = _offsets(points, capsules[nearest])
        normals = offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1e-12)
        slopes = np.zeros((len(points), len(capsules), 7))
        slopes[rows, nearest] = -np.hstack([normals * (1 - along), normals * along, np.ones_like(along)])
        jacobian = 2 * np.abs(error)[:, None] * slopes.reshape(len(points), -1)
        normal = jacobian.T @ jacobian
        normal += (damping * normal.diagonal().mean() + 1e-30) * np.eye(len(normal))
        trial = capsules - np.linalg.solve(normal, jacobian.T @ (error * np.abs(error))).reshape(-1, 7)
        trial_distances = surface_distances(points, trial)
        if (trial_distances.min(1) ** 4).sum() < (error**4).sum() and (trial[:, 6] > 0).all():
            capsules = trial
            distances = trial_distances
            damping = damping / 3
        else:
            damping *= 4
    return capsules


def _offsets(points: Array, capsules: Array) -> tuple[Array, Array]:
    """Return each point's offset from the nearest point of an axis, and how far along the axis that is."""
    axes = capsules[:, 3:6] - capsules[:, :3]
    relative = points - capsules[:, :3]
    along = np.clip((relative * axes).sum(-1) / np.maximum((axes**2).sum(-1), 1e-18), 0.0, 1.0)[..., None]
    return relative - along * axes, along
