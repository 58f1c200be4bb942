"""Episodes with faults planted in them."""

from dataclasses import replace

import numpy as np

from hand_retarget.episode.episode import HELD


def edited(episode, t=None, rows=slice(None), **fields):
    """Return an episode with other times, some of its rows, or other values for its properties and provenance."""
    root = episode.root
    tracks = {name: track.rows(rows) for name, track in episode.tracks.items()}
    if t is not None:
        tracks = {name: replace(track, t=t) for name, track in tracks.items()}
    if "base_position" in fields:
        fields["base"] = np.hstack([fields.pop("base_position"), episode.base_quaternion])
    if "joint_names" in fields:
        tracks[f"{root}/joints"] = replace(tracks[f"{root}/joints"], names=tuple(fields.pop("joint_names")))
    names = {
        "keypoints": f"human/{episode.side}",
        "joint_positions": f"{root}/joints",
        "joint_commands": f"{root}/joint_commands",
        "base": f"{root}/base",
        "object_poses": HELD,
    }
    for field in names.keys() & fields.keys():
        values = fields.pop(field)
        if values is not None:
            tracks[names[field]] = replace(tracks[names[field]], values=values)
    scene = replace(episode.scene, table=fields.pop("table", episode.scene.table))
    if "object_mesh" in fields:
        scene = replace(scene, objects={}).holding(fields.pop("object_mesh"))
    return replace(episode, tracks=tracks, scene=scene).changed(**fields)


def reposed(posed, **fields):
    """Return a posed episode with its stored one edited."""
    return replace(posed, stored=edited(posed.stored, **fields))


def with_hand(posed, **fields):
    """Return a posed episode with fields of its right hand replaced."""
    return posed.with_parts(replace(posed.hands["right"], **fields))
