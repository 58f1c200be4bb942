"""Load the robots and objects that an episode names, and pose them in each of its frames."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array, from_poses, read_plane
from hand_retarget.episode.episode import ARM, BODY, HELD, SIMULATED, Episode
from hand_retarget.episode.material import Material
from hand_retarget.episode.phases import ExpectedContact
from hand_retarget.episode.posed import Hardware, LoadedArms, LoadedBody, LoadedEpisode, LoadedHand, PlacedMesh
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.reading import read_episode
from hand_retarget.pipeline.human_hands import human_hands
from hand_retarget.pipeline.overrides import Overrides, hand_of, urdf_of
from hand_retarget.pipeline.run import HandStepper, run
from hand_retarget.retargeting.body.setup import BodySettings
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.arm.loading import load_arms
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.robot.humanoid.loading import load_humanoid
from hand_retarget.robot.model import RobotModel


def open_episode(path: Path, overrides: Overrides | None = None) -> LoadedEpisode:
    """Read a motion file or a bag, and load it."""
    overrides = overrides or Overrides()
    return load(read_episode(path, overrides.side, overrides.source), path, overrides)


def load(episode: Episode, path: Path = Path(), overrides: Overrides | None = None) -> LoadedEpisode:
    """Return an episode with its models. `path` is the file that it came from, which errors name."""
    overrides = overrides or Overrides()
    scene = episode.scene
    origin = episode.provenance
    mesh = overrides.object_mesh or scene.held_mesh
    table = overrides.table or scene.table
    material = Material.parse({name: (origin.physics or {}).get(name) for name in Material.model_fields}, str(path))
    loaded = LoadedEpisode(
        path.resolve().name if path.name else origin.name,
        episode.t,
        hands={},
        object=load_object(mesh) if mesh else None,
        object_poses=episode.values(SIMULATED if SIMULATED in episode.tracks else HELD),
        wanted_poses=episode.values(HELD) if SIMULATED in episode.tracks else None,
        mass_kg=overrides.material.mass_kg or material.mass_kg,
        friction=overrides.material.friction or material.friction,
        table=read_plane(table).tolist() if table and not episode.has_body else None,
        refinement=origin.refinement,
        notes=list(origin.notes),
        rests=scene.objects[HELD].rests if HELD in scene.objects else None,
        clutter=[
            PlacedMesh(load_object(one.mesh), from_poses(one.rests[0]))
            for name, one in scene.objects.items()
            if name != HELD and one.rests is not None
        ],
        scene_origin_xy=scene.origin_xy,
        frozen=origin.frozen,
    )
    try:
        if episode.has_arms:
            return _with_arms(loaded, episode, path, overrides)
        if not episode.has_body:
            return _with_hand(loaded, episode, path, overrides)
        if f"{BODY}/joints" in episode.tracks:
            loaded = _with_humanoid(loaded, episode, path, overrides)
        else:
            hands, notes = human_hands(episode)
            loaded = replace(loaded, hands=hands, notes=loaded.notes + notes, human=episode.human.values)
        return replace(loaded, expected=_expected(episode, loaded)) if episode.phases else loaded
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _with_hand(loaded: LoadedEpisode, episode: Episode, path: Path, overrides: Overrides) -> LoadedEpisode:
    side = episode.side
    hand = hand_of(path, episode, overrides)
    joints = episode.tracks[f"{side}/joints"]
    human = episode.tracks.get(f"human/{side}")
    if human and human.status is None:  # A bag without statuses gets those that the retargeter gives its input.
        human = run(HandStepper(Retargeter(side=side, mode="vector")), episode).human
    tracked = human.tracked if human else joints.tracked
    positions = joint_positions(joints, hand.model)
    commands = episode.tracks.get(f"{side}/joint_commands")
    if commands is None and (overrides.physics or episode.provenance.physics):
        commands = joints
    is_unpublished = np.isnan(positions).all(axis=1) & ~np.logical_or.accumulate(tracked)
    if is_unpublished.any():  # Until its first good frame, the hand is open.
        positions = np.where(is_unpublished[:, None], hand.model.expand(hand.opened), positions)
    track = LoadedHand(
        *(hand, positions, from_poses(episode.tracks[f"{side}/base"].values), tracked),
        keypoints=human.values if human else None,
        mode=overrides.mode or str(episode.provenance.recipe.get("mode", "")),
        hardware=_hardware(episode, hand.model),
        commands=_columns(commands, hand.model.driven_names) if commands else None,
    )
    return replace(loaded, hands={side: track}, notes=[*loaded.notes, *hand.notes])


def _hardware(episode: Episode, model: RobotModel) -> Hardware | None:
    if not (measured := episode.tracks.get(f"{episode.side}/measured")):
        return None

    def at_reports(role: str) -> Array:
        track = episode.tracks.get(f"{episode.side}/{role}")
        if track is None:
            return np.full((len(measured.t), len(model.driven_names)), np.nan)
        return Track(track.t, _columns(track, model.driven_names)).at(measured.t)

    return Hardware(measured.t, *map(at_reports, ("joints", "command", "measured", "forces")))


def _with_humanoid(loaded: LoadedEpisode, episode: Episode, path: Path, overrides: Overrides) -> LoadedEpisode:
    """Each of the humanoid's hands is also a hand of its own."""
    recipe = episode.provenance.recipe
    joints = episode.tracks[f"{BODY}/joints"]
    human = episode.human
    stands = BodySettings.parse(recipe.get("body_settings", {}), str(path)).stands
    humanoid = load_humanoid(overrides.robot or recipe["robot"], urdf_of(path, recipe, overrides))
    model = humanoid.model
    bases = from_poses(episode.tracks[f"{BODY}/base"].values)
    fitted = episode.tracks["human/fitted"].values
    body = LoadedBody(humanoid, joint_positions(joints, model), bases, human.tracked, human.values, fitted, stands)
    links = body.world_from_links()
    hands = {}
    for side, hand in humanoid.hands.items():
        fingers = episode.tracks[f"human/{side}"]
        root = links[:, model.link_index(hand.model.link_names[0])]
        is_led = fingers.status and fingers.tracked.any()  # Without fingers the hand stays open, which is no dropout.
        tracked, keypoints = (fingers.tracked, fingers.values) if is_led else (body.tracked, None)
        hands[side] = LoadedHand(hand, joint_positions(joints, hand.model), root, tracked, keypoints, "teleop")
    frozen = {"body": _columns(joints, humanoid.body.joint_names), "base": bases}
    table = [0.0, 0.0, 1.0, 0.0] if stands else None
    return replace(loaded, hands=hands, body=body, table=table, notes=list(humanoid.notes), frozen=frozen)


def _with_arms(loaded: LoadedEpisode, episode: Episode, path: Path, overrides: Overrides) -> LoadedEpisode:
    """Each arm's hand is also a hand of its own."""
    recipe = episode.provenance.recipe
    joints = episode.tracks[f"{ARM}/joints"]
    try:
        robot = load_arms(overrides.robot or recipe["robot"], urdf_of(path, recipe, overrides))
        hands = {}
    except ConfigError as error:
        raise ConfigError(f"{path}: its robot cannot be loaded. Give its profile with --robot. {error}") from error
    if set(robot.hands) != set(episode.sides):
        raise InputError(f"has other arms than {robot.name}. Give the profile that it was made with.")
    targets = {side: episode.tracks[f"{side}/target"] for side in robot.hands}
    arms = LoadedArms(robot, joint_positions(joints, robot.model), targets)
    for side, carried in robot.hands.items():
        human = episode.tracks[f"human/{side}"]
        root = robot.flange(side, arms.driven) @ carried.flange_from_root
        columns = [robot.model.joint_names.index(carried.prefix + name) for name in carried.hand.model.joint_names]
        fingers = arms.joint_positions[:, columns]
        hands[str(side)] = LoadedHand(carried.hand, fingers, root, human.tracked, human.values, "teleop")
    return replace(loaded, hands=hands, arms=arms, notes=[*loaded.notes, *robot.notes])


def _expected(episode: Episode, loaded: LoadedEpisode) -> ExpectedContact:
    labels = {name.removeprefix("label/"): track.values for name, track in episode.tracks.items()}
    contact = {str(side): mask for side in SIDES if (mask := labels[f"{side}_hand_object"]).any()}
    if contact.keys() - loaded.hands.keys():
        raise InputError("its windows or contact labels do not fit it. Run `hand-retarget attach` again.")
    return ExpectedContact(episode.phases, contact, labels["object_carried"], labels["object_support"])


def joint_positions(joints: Track, model: RobotModel) -> Array:
    """Return a track in the order of a model's joints. A mimic joint that it lacks is where its coupling puts it."""
    if list(joints.names) == model.joint_names:
        return joints.values
    positions = model.expand(_columns(joints, model.driven_names))
    stated = [name for name in model.joint_names if name in joints.names]
    positions[:, list(map(model.joint_names.index, stated))] = _columns(joints, stated)
    return positions


def _columns(joints: Track, names: list[str]) -> Array:
    if missing := [name for name in names if name not in joints.names]:
        raise InputError(
            f"has no positions for the model's joints {', '.join(missing)}. "
            "Give the robot and the URDF that it was made with, or make it again with this one."
        )
    return joints.values[:, list(map(joints.names.index, names))]


def with_fingers(episode: Episode, loaded: LoadedEpisode) -> Episode:
    """Return an episode with the joints of its loaded hands. Every other number keeps its very bytes."""
    for side, hand in loaded.hands.items():
        names = tuple(hand.hand.model.joint_names)
        name = f"{BODY if loaded.body else side}/joints"
        joints = episode.tracks.get(name, Track(episode.t, hand.joint_positions, names))
        positions = joints.values.copy()
        stored = [place for place, joint in enumerate(names) if joint in joints.names]
        positions[:, [joints.names.index(names[place]) for place in stored]] = hand.joint_positions[:, stored]
        episode = episode.changed({name: replace(joints, values=positions)})
    return episode
