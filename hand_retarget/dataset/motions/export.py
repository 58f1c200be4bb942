"""Judge each of a humanoid's motions, and write those that are fit as a trainer's files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from hand_retarget.audit.current import current_reasons
from hand_retarget.audit.measures.body import MeasuredBody
from hand_retarget.core.errors import InputError
from hand_retarget.core.files import write_json, writing_folder
from hand_retarget.dataset.motions.formats import FORMATS
from hand_retarget.dataset.motions.reference import Reference
from hand_retarget.dataset.motions.unitree import G1, check_g1, recognised
from hand_retarget.dataset.outcomes import REPORT, LeftOut, left_out_entries, unusable, why_none_is_fit
from hand_retarget.dataset.settings import MotionSettings
from hand_retarget.episode.posed import PosedBody, PosedEpisode
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.workers import Workers, each
from hand_retarget.robot.model import RobotModel

_MOTIONS_A_WORKER = 20
_RAISED_M = 0.08
_LONGEST_FLIGHT_S = 1.0


class _Exported(NamedTuple):
    """A motion's entry in the report."""

    source: str
    file: str
    robot: str
    frames: int
    joint_names: Sequence[str]
    objections: list[str]
    notes: list[str]


def export_motions(paths: Sequence[Path], output: Path, settings: MotionSettings, workers: Workers) -> dict[str, Any]:
    """Write a folder with a file for each motion, whole or not at all. One that is unfit is left out, with its reasons.

    Args:
        paths: Motion files of humanoids.
        output: A folder that is new or empty.
        settings: The format, the rate and which motions to take.
        workers: The processes to use.

    Returns:
        The report, which is also written into the folder.
    """
    layout = FORMATS[settings.format]
    fps = settings.fps or layout.fps
    stems = Counter(path.stem for path in paths)
    names = [path.stem if stems[path.stem] == 1 else path.name for path in paths]
    with writing_folder(output) as folder:
        jobs = [(path, folder / f"{name}{layout.suffix}") for path, name in zip(paths, names, strict=True)]
        exporting = each(partial(_export_one, settings, fps), jobs, workers, _MOTIONS_A_WORKER)
        outcomes = list(tqdm(exporting, "Exporting", len(jobs), disable=None))
        exported = [outcome for outcome in outcomes if isinstance(outcome, _Exported)]
        left_out = [outcome for outcome in outcomes if isinstance(outcome, LeftOut)]
        if not exported:
            raise InputError(why_none_is_fit(left_out))
        report = {
            "format_version": 1,
            "format": settings.format,
            "fps": fps,
            "episodes": [motion._asdict() for motion in exported],
            **left_out_entries(left_out),
        }
        write_json(folder / REPORT, report)
    return report


def _export_one(settings: MotionSettings, fps: int, job: tuple[Path, Path]) -> _Exported | LeftOut:
    """A fault of the motion leaves it out, while one of the output, such as a full disk, ends the export."""
    path, file = job
    try:
        episode = open_episode(path)
        body = _body_of(episode, settings.format)
        joints, notes = _joints_of(body.model, settings.format)
        motion = Reference(body, episode.t, fps)
        objections = current_reasons(path, settings.reports, episode)
        notes += _terrain_notes(MeasuredBody(episode, body))
    except Exception as error:  # However a motion is damaged, the others are exported.
        return unusable(path, error)
    if objections and not settings.include_failed:
        return LeftOut(path, objections)
    with file.open("wb") as stream:
        FORMATS[settings.format].write(stream, motion, joints)
    return _Exported(str(path), file.name, body.model.robot.name, len(motion), joints, objections, notes)


def _body_of(episode: PosedEpisode, format_name: str) -> PosedBody:
    bodies = episode.parts_of(PosedBody)
    if not bodies:
        raise InputError(f"It is no humanoid's motion, which {format_name} needs. Give --format lerobot or hdf5.")
    if not bodies[0].stands:
        raise InputError("Its base is fixed, but a trainer's robot stands. Run it again with a floating base.")
    return bodies[0]


def _joints_of(model: RobotModel, format_name: str) -> tuple[Sequence[str], list[str]]:
    """Return the joints in the file's order, and any notes on the robot. Refuse one that the format cannot take."""
    layout = FORMATS[format_name]
    if not layout.robots:
        return model.driven_names, []
    robot = recognised(model, layout.robots)
    if robot is None:
        known = ", ".join(f"{robot.name} ({len(robot.joints)} joints)" for robot in layout.robots)
        others = [name for name, other in FORMATS.items() if not other.robots or recognised(model, other.robots)]
        raise InputError(
            f"Its robot is {model.robot.name} ({len(model.driven_names)} joints), but {format_name} takes only "
            f"Unitree's {known}. Run it again with such a robot, or give --format {' or '.join(others)}."
        )
    notes = check_g1(model) if robot is G1 else []
    spare = [joint for joint in model.driven_names if joint not in robot.joints]
    if spare:
        notes.append(f"The trainers' {robot.name} has no {', '.join(spare)}, so these are left out.")
    return layout.joints_of(robot), notes


def _terrain_notes(body: MeasuredBody) -> list[str]:
    """The files hold no terrain, and a trainer's floor is flat unless its user builds one."""
    raised = body.clock.sustained(body.clearance_m, body.every_frame, _LONGEST_FLIGHT_S)
    if raised.value < _RAISED_M:
        return []
    return [f"It stays {raised.value:.2f} m above the floor in {raised.place}. Give your trainer that terrain."]
