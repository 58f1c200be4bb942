"""Measure one robot hand against the object, frame by frame.

The hand's surface is divided into *patches*: the pad side and the back of each link.
"""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hand_retarget.audit.measures.distances import Nearest, Surfaces
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.stretches import blocks
from hand_retarget.audit.measures.windows import has_pose
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.episode.phases import Mask
from hand_retarget.robot.geometry.solids import Solid
from hand_retarget.robot.geometry.surface_points import BACK_COSINE, PALM, Skin, skin_of

_POOLED_POINTS = 250


class ObjectContact:
    """One hand's contact with the object.

    A frame is `known` if the hand is tracked and it and the object have poses. Other frames have no contact.

    Only a hand that `is_paired` with another keeps the normals of its contacts, which `opposes` needs.
    """

    def __init__(self, posture: Posture, solid: Solid, poses: Array, limits: Thresholds, is_paired: bool) -> None:
        track = posture.track
        self._limits = limits
        self._solid = solid
        self._poses = poses
        self.posture = posture
        self._skin = skin_of(track.hand)
        self.known: Mask = track.tracked & has_pose(poses) & np.isfinite(track.world_from_root).all(axis=(1, 2))
        patches = self._skin.patches
        count = len(poses)
        self._digit = np.array([patch.digit for patch in patches])
        self._distance_m = np.empty((count, len(patches)), np.float32)
        self._touch_sums = np.empty((count, 3))
        self._is_pad = np.empty((count, len(patches)), bool)
        self._normals = np.empty((count if is_paired else 0, len(patches), 3), np.float32)
        self.opposed = {pads_only: np.empty(count, bool) for pads_only in (False, True)}
        """Whether the thumb and a finger press from opposite sides. Under the key True, only their pads count."""
        for rows in blocks(count, "Measuring contact"):
            moves, nearest = self._nearest(rows)
            self._distance_m[rows] = nearest.distance
            touches = (self._distance_m[rows] < limits.touch_m)[..., None]
            self._touch_sums[rows] = np.where(touches, nearest.point, 0.0).sum(axis=1)
            # A digit's side is near whatever lies on its back, so a pad must also face the object.
            facing = np.einsum("fpij,pj->fpi", moves[..., :3, :3], [patch.facing for patch in patches])
            is_facing = (facing * -nearest.normal).sum(axis=2) > BACK_COSINE
            self._is_pad[rows] = is_facing & [not patch.is_back for patch in patches]
            normals = np.where(touches, nearest.normal, np.nan)
            for pads_only, opposed in self.opposed.items():
                counted = self._counted(normals, rows, pads_only)
                opposed[rows] = self._are_opposed(counted[:, self._digit == 0], counted[:, self._digit > 0])
            if is_paired:
                self._normals[rows] = normals

    def object_from_root(self, rows: Any) -> Array:
        """Return the pose of the hand's root in the object's frame, for some frames. It is NaN where unknown."""
        known = self.known[rows]
        bases = self.posture.track.world_from_root[rows]
        moves = np.full_like(bases, np.nan)
        moves[known] = np.linalg.solve(from_poses(self._poses[rows][known]), bases[known])
        return moves

    def pooled_m(self, rows: Any) -> Array:
        """Return (frames, points) for some known frames: the distances of points spread evenly over the hand.

        A point inside the object has distance 0.
        """
        sizes = [len(patch.points) for patch in self._skin.patches]
        chosen = np.random.default_rng(0).permutation(sum(sizes))[:_POOLED_POINTS]
        points = np.vstack([patch.points for patch in self._skin.patches])[chosen]
        owners = np.repeat(np.arange(len(sizes)), sizes)[chosen]
        placed = self._skin.placed(self._object_from_links(rows), points, owners)
        return np.maximum(self._solid.signed_distance(placed), 0.0)

    def least_m(self, rows: Any, pooled_m: Array) -> Array:
        """Return the hand's least signed distance in some known frames, given their `pooled_m`."""
        return np.asarray(np.minimum(self._distance_m[rows].min(axis=1), pooled_m.min(axis=1)))

    @cached_property
    def gap_m(self) -> Array:
        """The hand's least signed distance in every frame. It is infinite where the frame is not known."""
        gaps_m = np.full(len(self.known), np.inf)
        known = np.flatnonzero(self.known)
        for block in blocks(len(known), "Measuring distance"):
            rows = known[block]
            gaps_m[rows] = self.least_m(rows, self.pooled_m(rows))
        return gaps_m

    @cached_property
    def depth_m(self) -> Array:
        """How far the hand's deepest point is inside the object."""
        return np.maximum(0.0, -self._distance_m.min(axis=1).astype(np.float64))

    @cached_property
    def touching(self) -> Mask:
        """Whether any part of the hand touches the object."""
        return np.asarray(self._distance_m.min(axis=1) < self._limits.touch_m)

    def opposes(self, other: ObjectContact, pads_only: bool) -> Mask:
        """Return whether this hand and the other press on the object from opposite sides."""
        found = []
        for rows in blocks(len(self.known), "Comparing the hands"):
            ours = self._counted(self._normals[rows], rows, pads_only)
            theirs = other._counted(other._normals[rows], rows, pads_only)
            found.append(self._are_opposed(ours, theirs))
        return np.concatenate(found)

    def grasped_place(self, rows: Any) -> Array | None:
        """Return the mean of the contact points of some frames, in the object's frame, or None if there are none."""
        count = (self._distance_m[rows] < self._limits.touch_m).sum()
        return np.asarray(self._touch_sums[rows].sum(axis=0) / count) if count else None

    def by_region(self, frames: Mask) -> list[dict[str, Any]]:
        """Return the closest contact of each region of the hand, such as the thumb's pad. The closest comes first."""
        regions = np.array([patch.region for patch in self._skin.patches])
        found = []
        rows = np.flatnonzero(frames)
        for region in dict.fromkeys(regions.tolist()):
            own = np.flatnonzero(regions == region)
            distances = self._distance_m[np.ix_(rows, own)]
            row, column = np.unravel_index(distances.argmin(), distances.shape)
            if distances[row, column] < 2 * self._limits.touch_m:
                frame = rows[row]
                patch = own[column]
                found.append(
                    {
                        "region": region,
                        "link": self.posture.hand.model.link_names[self._skin.patches[patch].link],
                        "distance_m": distances[row, column],
                        "frame": frame,
                        "point_on_hand_in_object_frame": self._nearest([frame])[1].point[0, patch],
                        "share_touching": (distances.min(axis=1) < self._limits.touch_m).mean(),
                    }
                )
        return sorted(found, key=lambda entry: entry["distance_m"])

    def digit_gaps_m(self) -> dict[str, Array]:
        """Return the least signed distance of the thumb, of the other fingers and of the palm, in every frame."""
        parts = {"thumb": self._digit == 0, "fingers": self._digit > 0, "palm": self._digit == PALM}
        return {
            name: self._distance_m[:, own].min(axis=1, initial=np.inf).astype(np.float64) for name, own in parts.items()
        }

    def _object_from_links(self, rows: Any) -> Array:
        return np.asarray(self.object_from_root(rows)[:, None] @ self.posture.root_from_links(rows))

    def _nearest(self, rows: Any) -> tuple[Array, Nearest]:
        moves = self._object_from_links(rows)[:, [patch.link for patch in self._skin.patches]]
        return moves, surfaces_of(self._skin).nearest(self._solid, moves, 2 * self._limits.touch_m)

    def _counted(self, normals: Any, rows: slice, pads_only: bool) -> Array:
        return np.where(self._is_pad[rows, :, None], normals, np.nan) if pads_only else np.asarray(normals)

    def _are_opposed(self, first: Array, second: Array) -> Mask:
        cosines = np.nan_to_num(first @ second.swapaxes(1, 2), nan=1.0)
        return np.asarray((cosines < np.cos(np.radians(self._limits.opposition_deg))).any(axis=(1, 2)))


@lru_cache(maxsize=8)
def surfaces_of(skin: Skin) -> Surfaces:
    """Return a hand's patches, prepared for measuring."""
    return Surfaces([patch.points for patch in skin.patches])
