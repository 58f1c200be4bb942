"""Read a motion file, a bag or a demonstration, and run every gate on it. Nothing is written here."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from hand_retarget.audit.commanded import as_commanded
from hand_retarget.audit.gates.provenance import final_motion_gate, freeze_gate
from hand_retarget.audit.gates.result import UNREADABLE, GateResult, Verdict, judge, not_applicable, not_computed
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.recorded import whole_gates
from hand_retarget.audit.thresholds import Thresholds, load_thresholds
from hand_retarget.core.errors import RetargetError
from hand_retarget.core.files import sha256_of
from hand_retarget.core.sides import SIDES
from hand_retarget.episode.channels import JOINTS, PARTS
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.formats.bags.summary import BAG, bag_of
from hand_retarget.formats.demonstration import UNFIT_OUTCOMES, Note, is_demonstration, read_note
from hand_retarget.formats.manifest import manifest_for, read_manifest
from hand_retarget.formats.reading import is_recorded, read_episode
from hand_retarget.pipeline.loading import load
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.sim.gravity import gravity_notes
from hand_retarget.sim.objects import rigid_object

ALONE = ""
"""The key of a motion that is its episode's only one."""
NOT_RENDERED = not_applicable("in_view", "Nothing was rendered, as was asked.")


@dataclass(frozen=True)
class AuditOptions:
    """How to audit a file.

    Attributes:
        thresholds: The limits that the gates apply; by default, the shipped ones.
        overrides: A robot or a scene in place of those that the file names.
        unrefined: The file that a refined motion was made from, if it has moved.
        renders: Whether to make the video and the review strip.
    """

    thresholds: Thresholds = field(default_factory=load_thresholds)
    overrides: Overrides = field(default_factory=Overrides)
    unrefined: Path | None = None
    renders: bool = True


class JudgedMotion(NamedTuple):
    """A motion file's robot, or one recorded hand. Its first frame comes `start_s` after the episode's."""

    measured: Measurements
    freeze: GateResult
    start_s: float


class Findings:
    """All that an audit finds out without a picture.

    Each recorded hand is judged in its own frames, since resampling would hide or add faults.

    Args:
        path: A motion file, a bag, a demonstration, or a manifest, whose final motion is then judged.
        options: In a recording with arms, a robot or a URDF that they name is the arms'.
        opened: A motion file that has been opened already, with no overrides, and need not be again.

    Attributes:
        file: The motion file or the bag.
        sha256: Its hash.
        manifest: The manifest that speaks of it, if there is one.
        name: What reports call the episode.
        task: What the robot was to do, if that is known.
        episode: As it was read, or as it was commanded if no operator drove it.
        motions: One under `ALONE`, or else each recorded hand by its side.
        other_gates: Those that are no motion's own, such as a demonstration's arms' and cameras'.

    Raises:
        RetargetError: The file or its models cannot be read.
    """

    def __init__(self, path: Path, options: AuditOptions, opened: PosedEpisode | None = None) -> None:
        self.options = options
        self._opened = None if is_recorded(path) else opened
        if path.suffix == ".json":
            self.manifest: Path | None = path
            final, _ = read_manifest(path, path.parent)
            path = (path.parent / final["path"]).resolve()
        else:
            self.manifest = manifest_for(bag_of(path))
        note = read_note(path) if is_demonstration(path) else None
        self.episode = self._opened.stored if self._opened else self._read(path, note)
        if self.episode.provenance.made_by:
            self.episode = as_commanded(self.episode)
        self.file = bag_of(path)
        self.sha256 = sha256_of(self.file)
        self.name = episode_name(path)
        self.task = self.episode.task

        self.motions: dict[str, JudgedMotion] = {}
        self.other_gates: list[GateResult] = []
        parts = [part for part in PARTS if note.arguments_of(part)] if note else list(self.episode.provenance.nodes)
        if note or len(parts) > 1:
            self._judge_hands(parts, note)
        else:
            self.motions[ALONE] = self._judged(self.episode, options.overrides, 0.0)
        if is_recorded(path):
            self.other_gates += whole_gates(self.episode, self.file, options.overrides, options.thresholds)
        if note and note.outcome in UNFIT_OUTCOMES:
            self.other_gates.append(judge("outcome", {}, (False, UNFIT_OUTCOMES[note.outcome])))

    def gates_of(self, key: str, view: GateResult = NOT_RENDERED) -> list[GateResult]:
        """Return one motion's gates, in the episode's seconds. `view` is the gate of its video."""
        motion = self.motions[key]
        final = {"path": self.file.name, "sha256": self.sha256}
        if self.manifest:
            final, _ = read_manifest(self.manifest, self.manifest.parent)
        gates = [*motion.measured.gates, motion.freeze, view, final_motion_gate(self.file, self.sha256, final)]
        return [gate.shifted(motion.start_s) for gate in gates]

    def verdict(self, gates_by_motion: Mapping[str, list[GateResult]]) -> Verdict:
        """Return the whole episode's verdict, given what `gates_of` returned for each motion."""
        gates = []
        for key, own in gates_by_motion.items():
            gates += own if key == ALONE else [gate.named(key) for gate in own]
        return Verdict([*gates, *self.other_gates])

    def _read(self, path: Path, note: Note | None) -> Episode:
        """A demonstration states its own conventions, and is always judged whole."""
        if note:
            return read_episode(path)
        return read_episode(path, self.options.overrides.side, self.options.overrides.source)

    def _judge_hands(self, parts: list[str], note: Note | None) -> None:
        """Judge the hands among a recording's parts. One that is missing or unreadable does not stop the others."""
        overrides = self.options.overrides
        if note:
            overrides = replace(overrides, side=None, mode=None, source=None)
        if any(part not in SIDES for part in parts):
            overrides = replace(overrides, robot=None, urdf=None)
        for part in parts:
            if JOINTS.track_of(part) not in self.episode.tracks:
                lack = f"{self.file}: has no /{JOINTS.topic_of(part)}. Record it again."
                self.other_gates.append(not_computed(UNREADABLE, lack).named(part))
        for side in [part for part in parts if part in self.episode.sides]:
            try:
                hand = self.episode.of_hand(side)
                self.motions[side] = self._judged(hand, overrides, float(hand.t[0] - self.episode.t[0]))
            except RetargetError as error:
                self.other_gates.append(not_computed(UNREADABLE, str(error)).named(side))

    def _judged(self, episode: Episode, overrides: Overrides, start_s: float) -> JudgedMotion:
        limits = self.options.thresholds
        opened = self._opened
        posed = opened if opened and opened.stored is episode else load(episode, self.file, overrides)
        if overrides.physics and posed.object and not episode.physics:
            posed = _ready_to_simulate(posed)
        freeze = freeze_gate(posed, self.file, self.options.unrefined, overrides, limits)
        return JudgedMotion(Measurements(posed, limits), freeze, start_s)


def _ready_to_simulate(episode: PosedEpisode) -> PosedEpisode:
    """Refuse to simulate an unplanned motion whose mass or gravity is unknown, and note what was inferred."""
    assert episode.object is not None
    rigid_object(episode.object, episode.material.mass_kg, episode.material.friction)
    if episode.recorded_poses is None:
        return episode
    return replace(episode, notes=[*episode.notes, *gravity_notes(episode)])


def episode_name(path: Path) -> str:
    """Return what to call an episode. The recorders call every bag `bag`, so such a bag has its folder's name."""
    whole = Path(os.path.abspath(path))
    return whole.parent.name if whole.name == BAG else whole.name
