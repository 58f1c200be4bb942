"""Replace a motion of `grasp` mode by one that holds its object in simulation, or say why it does not."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from hand_retarget.audit.gates.result import plain
from hand_retarget.audit.measures.lifts import Lifts
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.errors import ModelError, NoGraspError
from hand_retarget.episode.episode import SIMULATED, Episode
from hand_retarget.episode.tracks import Track
from hand_retarget.grasp.physics.search import Search
from hand_retarget.grasp.physics.settings import PhysicsSettings
from hand_retarget.grasp.physics.strategies import strategies_for
from hand_retarget.grasp.physics.trials import TRIALS, Trials
from hand_retarget.grasp.physics.wrist import paced, wrist_bounds
from hand_retarget.pipeline.loading import load
from hand_retarget.sim.gravity import gravity_notes
from hand_retarget.sim.motions import Commands
from hand_retarget.sim.objects import RigidObject, rigid_object
from hand_retarget.sim.open_loop import TRIAL_STEP_S, OpenLoop, open_loop
from hand_retarget.sim.world import STEP_S


def plan_physics(motion: Episode, settings: PhysicsSettings) -> Episode:
    """Plan commands that hold a motion's object in simulation.

    Args:
        motion: One hand in `grasp` mode, with an object's mesh and poses.
        settings: The object's mass and friction, and the search's seed and budget.

    Returns:
        The motion with the commands, with what they do in simulation, and with a verdict in `provenance.physics`.
        One that cannot be simulated has only the verdict added.
    """
    episode = load(motion)
    assert episode.object is not None
    held = rigid_object(episode.object, settings.mass_kg, settings.friction)
    notes = gravity_notes(episode)
    record = {
        "held": False,
        "followed": False,
        "notes": notes,
        "settings": settings.model_dump(),
        "mass_kg": held.mass_kg,
        "friction": held.friction,
    }
    try:
        tracks, verdict = _simulated(motion, Lifts(episode, load_thresholds()), held, settings)
    except (NoGraspError, ModelError) as error:
        return motion.changed(physics=record | {"reason": str(error)})
    return motion.changed(tracks, physics=plain(record | verdict))


def _simulated(
    motion: Episode, lifts: Lifts, held: RigidObject, settings: PhysicsSettings
) -> tuple[dict[str, Track], dict[str, Any]]:
    """Return the planned tracks and the verdict, which comes from a run with a finer step than the search's."""
    hand = lifts.track.hand
    model = hand.model
    side = motion.side
    commands, searches = _planned(lifts, open_loop(hand, held, TRIAL_STEP_S), settings)
    played = open_loop(hand, held, STEP_S).play(lifts.commands(commands.bases, commands.joints), lifts.wanted[0])
    outcome = lifts.judge(played)
    if played.blew_up:
        raise NoGraspError(outcome.reason)

    # The first row that is played only lets the object settle.
    driven_columns = [model.joint_names.index(name) for name in model.driven_names]
    driven = np.clip(played.joints[1:, driven_columns], model.lower, model.upper)
    joints = motion.tracks[f"{side}/joints"]
    tracks = {
        f"{side}/joints": replace(joints, values=lifts.frames(model.expand(driven))),
        f"{side}/joint_commands": replace(joints, values=lifts.frames(model.expand(commands.joints))),
        f"{side}/base": Track(motion.t, lifts.unlevelled(commands.bases)),
        SIMULATED: Track(motion.t, lifts.unlevelled(played.objects[1:])),
    }
    return tracks, outcome._asdict() | {"pick_ups": searches}


def _planned(lifts: Lifts, world: OpenLoop, settings: PhysicsSettings) -> tuple[Commands, list[dict[str, Any]]]:
    """Plan the pick-ups in turn, each from where the one before has left the object."""
    following = Commands(lifts.t, lifts.levelled(lifts.track.world_from_root), lifts.rows(lifts.track.driven))
    bases = following.bases.copy()
    joints = following.joints.copy()
    start = lifts.wanted[0]
    searches = []
    random = np.random.default_rng(settings.seed)
    for pick_up in lifts.pick_ups:
        strategies = strategies_for(lifts, pick_up, world, following, start)
        search = Search(strategies, Trials(lifts, pick_up, world.held, start), random)
        best = search.run(settings.budget_s)
        rows = slice(pick_up.start, pick_up.stop)
        bases[rows] = best.commands.bases
        joints[rows] = best.commands.joints
        searches.append(
            {
                "frame": lifts.first + pick_up.lift,
                "candidates": search.tried,
                "trials": len(TRIALS),
                "trials_held": best.score.held,
                "steadied": best.proposal.strategy.carry.steadied_s < np.inf,
                "out_of_time": search.is_out_of_time,
            }
        )
        if pick_up is not lifts.pick_ups[-1]:
            put_down = world.play(best.commands, start).objects[-1]
            start = put_down if np.isfinite(put_down).all() else lifts.wanted[pick_up.stop]
    # Where one pick-up ends and the next begins, the hand may not be back on the human's path.
    return paced(Commands(lifts.t, bases, joints), wrist_bounds(lifts), on_time_s=lifts.t[0]), searches
