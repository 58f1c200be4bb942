"""Audit a recorded demonstration: each of its hands, its arms and its cameras."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from hand_retarget.audit.gates.arms import arm_gates
from hand_retarget.audit.gates.cameras import camera_gate
from hand_retarget.audit.gates.result import GateResult, Verdict, not_computed, plain
from hand_retarget.audit.reports.outputs import QUALITY, withdraw
from hand_retarget.audit.run import FORMAT_VERSION, AuditOptions, audit_file
from hand_retarget.core.documents import parse_json
from hand_retarget.core.errors import InputError, RetargetError
from hand_retarget.core.files import read_file, sha256_of, write_json
from hand_retarget.episode.episode import Episode, Provenance
from hand_retarget.episode.posed import PosedArms, PosedEpisode
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.timelines import Timelines, as_track
from hand_retarget.formats.demonstration import AUDIT, BAG, Note, read_note
from hand_retarget.human.source import Source
from hand_retarget.pipeline.posing import pose_parts
from hand_retarget.robot.arm.loading import load_arms
from hand_retarget.robot.parts import ARM
from hand_retarget.robot.robot import arm_robot


def audit_demonstration(folder: Path, options: AuditOptions) -> Verdict:
    """Write each hand's reports and the whole verdict into the demonstration's own folder `audit`."""
    withdraw(folder / AUDIT)
    note = read_note(folder)
    gates: list[GateResult] = []
    given = options.overrides
    for side, hand in note.hands.items():
        robot, urdf = (hand.robot, None) if note.arm else (given.robot or hand.robot, given.urdf)
        stored = Path(hand.urdf) if hand.urdf and Path(hand.urdf.partition("#")[0]).is_file() else None
        source = Source.parse(note.source, str(folder))
        overrides = replace(given, robot=robot, urdf=urdf or stored, side=side, mode=note.mode, source=source)
        try:
            found = audit_file(folder / BAG, folder / AUDIT / side, replace(options, overrides=overrides)).gates
        except RetargetError as error:
            found = [not_computed("unreadable", str(error))]
        gates += [gate._replace(name=f"{side}.{gate.name}") for gate in found]
    try:
        gates += _of_arms_and_cameras(Timelines(Bag(folder / BAG)), note, options)
    except RetargetError as error:
        gates.append(not_computed("unreadable", str(error)))
    head = {"format_version": FORMAT_VERSION, "episode": folder.name, "sha256": sha256_of(folder / BAG)}
    write_json(folder / AUDIT / QUALITY, plain(head | Verdict(gates).as_json()))
    return Verdict(gates)


def stored_reasons(episode: Path, reports: Path) -> list[str] | None:
    """Return why an earlier audit failed a file or a bag, which is nothing if it passed, or None if it has had none."""
    with contextlib.suppress(InputError, ValueError, LookupError, TypeError):
        report = parse_json(read_file(reports / QUALITY).decode())
        if report["sha256"] == sha256_of(episode):
            return [] if report["passed"] is True else list(map(str, report["reasons"])) or ["It failed its audit."]
    return None


def _of_arms_and_cameras(timelines: Timelines, note: Note, options: AuditOptions) -> Iterator[GateResult]:
    arrivals_ns = [one.arrivals_ns[[0, -1]] for one in (*timelines.joints.values(), *timelines.cameras.values())]
    span_s = 1e-9 * np.min(arrivals_ns or 0), 1e-9 * np.max(arrivals_ns or 0)
    for name in note.cameras:
        camera = timelines.cameras[name]
        yield camera_gate(
            name, camera.stamps_s, camera.arrivals_ns.astype(np.float64) / 1e9, span_s, options.thresholds
        )
    if not note.arm:
        return
    robot = load_arms(options.overrides.robot or note.arm.robot, options.overrides.urdf or note.arm.urdf)
    if "arm/joint_states" not in timelines.joints or any(
        f"{side}/target" not in timelines.frames for side in robot.hands
    ):
        raise InputError("The demonstration lacks the arm's joint states or targets.")
    joints = as_track(timelines.joints["arm/joint_states"])
    t = as_track(timelines.frames[f"{next(iter(robot.hands))}/target"]).t
    t = t[np.isin(t.round(5), joints.t.round(5))]  # TF is published for only some of the joint states.
    targets = {side: Track(t, as_track(timelines.frames[f"{side}/target"]).at(t)) for side in robot.hands}
    if len(t) < 2:
        raise InputError("The demonstration has too few of the arm's joint states.")
    tracks = {
        f"{ARM}/joints": replace(joints, t=t, values=joints.at(t)),
        f"{ARM}/base": Track(t, np.tile(np.eye(7)[6], (len(t), 1))),
    }
    for side, target in targets.items():
        tracks[f"{side}/target"] = target
        tracks[f"human/{side}"] = Track(t, np.full((len(t), 21, 3), np.nan))
    stored = Episode(tracks, Provenance(""))
    whole = arm_robot(robot)
    episode = PosedEpisode(stored=stored, name="", robots=[whole], parts=pose_parts(stored, whole))
    yield from arm_gates(episode, episode.parts_of(PosedArms)[0], options.thresholds)
