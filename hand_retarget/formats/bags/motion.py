"""A motion as a bag: the topics that a tracker and the node would have published."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.files import draft_of
from hand_retarget.core.status import TRACKING
from hand_retarget.episode.episode import Episode
from hand_retarget.formats.bags.summary import INPUT_KEY, SETTINGS_KEY, read_summary
from hand_retarget.formats.bags.topics import OBJECT_TOPICS
from hand_retarget.formats.bags.writing import VERSION, add_topics, typestore
from hand_retarget.robot.geometry.objects import OBJECT_RGBA
from hand_retarget.robot.model import RobotModel

STORAGES = {"sqlite3": StoragePlugin.SQLITE3, "mcap": StoragePlugin.MCAP}
FRAME = "world"
START_S = 1.0
"""Added to the motion's times, since ROS takes a stamp of zero to mean none."""
_MESH_RESOURCE = 10
_FRAME_NS = 10_000


def write_motion_bag(folder: Path, episode: Episode, model: RobotModel, storage: str) -> None:
    """Write a bag, whole or not at all. Only an earlier bag of this package's is replaced."""
    if folder.exists() and not read_summary(folder).recipe:
        raise ConfigError(f"{folder}: is no bag of this package's, and would be lost. Choose another output.")
    draft = draft_of(folder)
    connections: dict[str, Any] = {}
    try:
        with Writer(draft / "motion", version=VERSION, storage_plugin=STORAGES[storage]) as writer:
            writer.set_custom_data(SETTINGS_KEY, json.dumps(episode.provenance.recipe))
            writer.set_custom_data(INPUT_KEY, json.dumps(stated_input(episode)))
            for topic, at_ns, message in motion_messages(episode, model):
                if topic not in connections:
                    connections |= add_topics(writer, {topic: message.__msgtype__})
                writer.write(connections[topic], at_ns, typestore().serialize_cdr(message, message.__msgtype__))
        if folder.exists():
            folder.rename(draft / "replaced")
        writer.path.rename(folder)
    except OSError as error:
        raise ConfigError(
            f"{folder}: cannot be written ({error.strerror}). Choose a folder with free space."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def stated_input(episode: Episode) -> dict[str, Any]:
    """Return what an episode's bag says that it was made from."""
    origin = episode.provenance
    planning = {"physics": origin.physics} if origin.physics else {}
    return {"sha256": origin.sha256, "source": origin.source, "table": episode.scene.table, **planning}


def _new(kind: str, *values: Any, **fields: Any) -> Any:
    return typestore().types[kind.replace("/", "/msg/")](*values, **fields)


def motion_messages(episode: Episode, model: RobotModel | None) -> Iterator[tuple[str, int, Any]]:
    """Yield each message with its topic and time. Without a model, these are only the tracker's."""
    side = episode.side
    human = episode.human
    objects = {topic: episode.tracks[name] for name, topic in OBJECT_TOPICS.items() if name in episode.tracks}
    commands = episode.values(f"{side}/joint_commands")
    hand = f"/hand/{side}"
    frames = [f"{side}/{link}" for link in (model.link_names if model else ())]
    parents = [FRAME, *(frames[parent] for parent in (model.parents[1:] if model else ()))]
    fields = [_new("sensor_msgs/PointField", name, 8 * axis, 8, 1) for axis, name in enumerate("xyz")]
    stamps_ns = np.round(1e9 * np.nan_to_num(episode.t + START_S, posinf=0.0).clip(0.0, 2.0**31 - 1)).astype(np.int64)
    spacing_ns = _FRAME_NS * np.arange(len(stamps_ns))  # Frames are stored in their order, whatever their stamps do.
    times_ns = (np.maximum.accumulate(stamps_ns - spacing_ns) + spacing_ns).tolist()
    has_pose = np.logical_or.accumulate(human.tracked)
    nothing = np.empty(0)
    if model:
        yield f"{hand}/robot_description", times_ns[0], _new("std_msgs/String", model.description)
    if mesh := episode.scene.held_mesh:
        yield f"{hand}/object", times_ns[0], _object_marker(side, Path(mesh))
    for row, at_ns in enumerate(times_ns):
        stamp = _new("builtin_interfaces/Time", *divmod(int(stamps_ns[row]), 10**9))
        edges = []
        header = _new("std_msgs/Header", stamp, FRAME)
        for topic, track in objects.items():  # Before the hand, so that a live node has it in time.
            pose = track.values[row].tolist()
            yield f"{hand}/{topic}", at_ns, _new("geometry_msgs/PoseStamped", header, _pose(pose))
            edges = [_edge(stamp, FRAME, f"{side}/object", pose)] if np.isfinite(pose).all() else []
        data = np.frombuffer(human.values[row].astype("<f8").tobytes(), np.uint8)
        cloud = _new("sensor_msgs/PointCloud2", header, 1, 21, fields, False, 24, 504, data, False)
        yield f"{hand}/points", at_ns + 1, cloud
        if model is None or human.status is None:
            continue
        status = human.status[row]
        joints = episode.tracks[f"{side}/joints"]
        entry = _new("diagnostic_msgs/DiagnosticStatus", int(status not in TRACKING), "frame", status, "", [])
        yield f"{hand}/status", at_ns + 1, _new("diagnostic_msgs/DiagnosticArray", header, [entry])
        if has_pose[row]:
            positions = np.ascontiguousarray(joints.values[row])
            state = _new("sensor_msgs/JointState", header, list(joints.names), positions, nothing, nothing)
            yield f"{hand}/joint_states", at_ns + 2, state
            if commands is not None:
                yield f"{hand}/joint_commands", at_ns + 2, replace(state, position=np.ascontiguousarray(commands[row]))
            poses = model.local_poses(positions)
            poses[0] = episode.tracks[f"{side}/base"].values[row]
            edges += [_edge(stamp, *edge) for edge in zip(parents, frames, poses.tolist(), strict=True)]
        if edges:
            yield "/tf", at_ns + 3, _new("tf2_msgs/TFMessage", edges)


def _pose(pose: list[float]) -> Any:
    position = _new("geometry_msgs/Point", *pose[:3])
    turn = _new("geometry_msgs/Quaternion", *pose[3:])
    return _new("geometry_msgs/Pose", position, turn)


def _edge(stamp: Any, parent: str, child: str, pose: list[float]) -> Any:
    shift = _new("geometry_msgs/Vector3", *pose[:3])
    turn = _new("geometry_msgs/Quaternion", *pose[3:])
    header = _new("std_msgs/Header", stamp, parent)
    return _new("geometry_msgs/TransformStamped", header, child, _new("geometry_msgs/Transform", shift, turn))


def _object_marker(side: str, mesh: Path) -> Any:
    header = _new("std_msgs/Header", _new("builtin_interfaces/Time", 0, 0), f"{side}/object")
    no_bytes = np.empty(0, np.uint8)
    return _new(
        "visualization_msgs/Marker",
        header=header,
        **{"ns": "object", "id": 0, "type": _MESH_RESOURCE, "action": 0, "frame_locked": True},
        pose=_pose([0.0] * 6 + [1.0]),
        scale=_new("geometry_msgs/Vector3", 1.0, 1.0, 1.0),
        color=_new("std_msgs/ColorRGBA", *OBJECT_RGBA),
        lifetime=_new("builtin_interfaces/Duration", 0, 0),
        **{"points": [], "colors": [], "uv_coordinates": [], "text": "", "texture_resource": ""},
        texture=_new("sensor_msgs/CompressedImage", header, "", no_bytes),
        mesh_resource=mesh.as_uri(),
        mesh_file=_new("visualization_msgs/MeshFile", "", no_bytes),
        mesh_use_embedded_materials=False,
    )
