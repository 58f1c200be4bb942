"""Every measurement of an episode, with no file read or written."""

from __future__ import annotations

from typing import Any

import numpy as np

from hand_retarget.audit.gates import grasp as grasp_gates
from hand_retarget.audit.gates.body import body_gates
from hand_retarget.audit.gates.following import following_gates
from hand_retarget.audit.gates.motion import motion_gates
from hand_retarget.audit.gates.result import GateResult, not_applicable, not_computed
from hand_retarget.audit.measures.grasp import Grasp, lacks_scene
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.windows import PHASES
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.pipeline.loaded import LoadedEpisode


class Measurements:
    """`grasp` is None unless the episode has a whole object. With two hands, a hand's gates begin with its side."""

    def __init__(self, episode: LoadedEpisode, limits: Thresholds) -> None:
        self.episode, self.limits = episode, limits
        self.postures = {side: Posture(track, limits) for side, track in episode.hands.items()}
        self.motion_gates = [
            gate._replace(name=f"{side}.{gate.name}") if len(episode.hands) > 1 else gate
            for side, posture in self.postures.items()
            for gate in (*motion_gates(episode, posture, limits), *following_gates(episode, posture, limits))
        ]
        self.motion_gates += body_gates(episode, episode.body, limits) if episode.body else []
        self.grasp = None if (lack := lacks_scene(episode)) else Grasp(episode, limits, self.postures)
        if self.grasp:
            self.object_gates = grasp_gates.grasp_gates(self.grasp)
        elif episode.object is None and episode.object_poses is None:
            self.object_gates = [not_applicable(name, "The episode has no object.") for name in grasp_gates.NAMES]
        else:
            self.object_gates = [not_computed("object", lack)]

    @property
    def gates(self) -> list[GateResult]:
        """All of them."""
        return [*self.motion_gates, *self.object_gates]

    def contact_details(self) -> dict[str, Any]:
        """Return the windows, each frame's labels, and the closest contacts by hand region."""
        if self.grasp is None:
            return {}
        grasp, labels = self.grasp, self.grasp.labels()
        masks = {phase: grasp.expected.mask(phase) for phase in PHASES} | {"episode": np.ones_like(grasp.known)}
        agreement = {key: (labels["measured"][key] == mask)[grasp.known] for key, mask in labels["expected"].items()}
        return {
            "object_mesh": grasp.mesh.path.name,
            "scene_origin_xy": self.episode.scene_origin_xy,
            "active_hands": list(grasp.expected.contact),
            "windows": [window._asdict() for window in grasp.expected.windows],
            "closest_contacts": {
                side: {phase: contact.by_region(mask) for phase, mask in masks.items() if mask.any()}
                for side, contact in grasp.contacts.items()
            },
            "label_agreement": {key: same.mean() if len(same) else None for key, same in agreement.items()},
            "labels": labels,
            "frames": {"measured": grasp.known, "held": grasp.held, "depth_m": grasp.depth_m},
        }
