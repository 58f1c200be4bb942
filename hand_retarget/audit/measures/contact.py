"""A hand against the object, in each frame."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hand_retarget.audit.measures.distances import Surfaces
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.episode.phases import Mask
from hand_retarget.robot.geometry.solids import Solid
from hand_retarget.robot.geometry.surface_points import BACK_COSINE, PALM, Skin, skin_of
from hand_retarget.robot.transforms import Array, from_poses

_POOLED_POINTS = 250


class Contact:
    """Frames that are not `known`, for want of tracking or of a pose, have no contact and infinite distances."""

    def __init__(self, posture: Posture, solid: Solid, poses: Array, limits: Thresholds) -> None:
        track, self._limits, self._solid = posture.track, limits, solid
        self.posture, self._skin = posture, skin_of(track.hand)
        world_from_object = from_poses(poses)
        self.known = track.tracked & np.isfinite(world_from_object + track.world_from_root).all(axis=(1, 2))
        self.object_from_root = np.full_like(world_from_object, np.nan)
        self.object_from_root[self.known] = np.linalg.solve(
            world_from_object[self.known], track.world_from_root[self.known]
        )
        self._object_from_links = self.object_from_root[:, None] @ posture.root_from_links
        patches = self._skin.patches
        moves = self._object_from_links[:, [patch.link for patch in patches]]
        self.nearest = surfaces_of(self._skin).nearest(solid, moves, 2 * limits.touch_m)
        self._digit = np.array([patch.digit for patch in patches])
        # A digit's side is near whatever lies on its back, so a pad must also face the object.
        facing = np.einsum("fpij,pj->fpi", moves[..., :3, :3], [patch.facing for patch in patches])
        self._is_pad = ((facing * -self.nearest.normal).sum(axis=2) > BACK_COSINE) & [not p.is_back for p in patches]
        self._touches = self.nearest.distance < limits.touch_m

    @cached_property
    def pooled_m(self) -> Array:
        """(frames, points): the distances of points spread evenly over the hand, zero inside the object."""
        sizes = [len(patch.points) for patch in self._skin.patches]
        chosen = np.random.default_rng(0).permutation(sum(sizes))[:_POOLED_POINTS]
        points = np.vstack([patch.points for patch in self._skin.patches])[chosen]
        owners = np.repeat(np.arange(len(sizes)), sizes)[chosen]
        distances = np.full((len(self.known), len(points)), np.inf)
        placed = self._skin.placed(self._object_from_links[self.known], points, owners)
        distances[self.known] = np.maximum(self._solid.signed_distance(placed), 0.0)
        return distances

    @property
    def gap_m(self) -> Array:
        """The hand's least signed distance."""
        least, far = self.nearest.distance.min(axis=1), self.pooled_m.min(axis=1)
        return np.minimum(least, far)

    @property
    def depth_m(self) -> Array:
        """How far its deepest point is inside."""
        return np.maximum(0.0, -self.nearest.distance.min(axis=1))

    @property
    def touching(self) -> Mask:
        """Whether any part touches."""
        return np.asarray(self._touches.any(axis=1))

    def opposed(self, pads_only: bool, other: Contact | None = None) -> Mask:
        """Return whether the thumb presses against a finger or, given the other hand, this hand against that."""
        if other is None:
            first, second = self._normals(self._digit == 0, pads_only), self._normals(self._digit > 0, pads_only)
        else:
            first, second = self._normals(True, pads_only), other._normals(True, pads_only)
        cosines = np.nan_to_num(first @ second.swapaxes(1, 2), nan=1.0)
        return np.asarray((cosines < np.cos(np.radians(self._limits.opposition_deg))).any(axis=(1, 2)))

    def grasped_place(self, frames: Mask) -> Array | None:
        """Return the middle of the contacts, in the object's frame."""
        points = self.nearest.point[self._touches & frames[:, None]]
        return points.mean(axis=0) if len(points) else None

    def by_region(self, frames: Mask) -> list[dict[str, Any]]:
        """Return each region's closest contact in some frames, the closest first."""
        regions, found = np.array([patch.region for patch in self._skin.patches]), []
        for region in dict.fromkeys(regions.tolist()):
            distances = np.where(frames[:, None] & (regions == region), self.nearest.distance, np.inf)
            frame, patch = np.unravel_index(distances.argmin(), distances.shape)
            if distances[frame, patch] < 2 * self._limits.touch_m:
                found.append(
                    {
                        "region": region,
                        "link": self.posture.hand.model.link_names[self._skin.patches[patch].link],
                        "distance_m": distances[frame, patch],
                        "frame": frame,
                        "point_on_hand_in_object_frame": self.nearest.point[frame, patch],
                        "share_touching": (distances[frames].min(axis=1) < self._limits.touch_m).mean(),
                    }
                )
        return sorted(found, key=lambda entry: entry["distance_m"])

    def digit_gaps_m(self) -> dict[str, Array]:
        """Return the least signed distance of the thumb, of the other fingers and of the palm."""
        parts = {"thumb": self._digit == 0, "fingers": self._digit > 0, "palm": self._digit == PALM}
        return {name: self.nearest.distance[:, own].min(axis=1, initial=np.inf) for name, own in parts.items()}

    def _normals(self, patches: Any, pads_only: bool) -> Array:
        counts = self._touches & patches & (self._is_pad | (not pads_only))
        return np.where(counts[..., None], self.nearest.normal, np.nan)


@lru_cache(maxsize=8)
def surfaces_of(skin: Skin) -> Surfaces:
    """Return a hand's patches, ready to be measured."""
    return Surfaces([patch.points for patch in skin.patches])
