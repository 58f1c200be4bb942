"""The objects that stand on the simulated table."""

from __future__ import annotations

import logging
from pathlib import Path

import trimesh

from hand_retarget.core.errors import ConfigError
from hand_retarget.episode.material import Material
from hand_retarget.human.pick_up import BLOCK_M
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.sim.objects import DEFAULT_FRICTION, RigidObject, rigid_object

_log = logging.getLogger(__name__)


def table_objects(mesh_file: str, material: Material, folder: Path) -> list[RigidObject]:
    """Return the user's object, or else a block, a can and a ball, whose meshes are written for viewers to draw."""
    if mesh_file:
        own, is_guessed = rigid_object(load_object(mesh_file), material.mass_kg, material.friction)
        if is_guessed:
            _log.warning("The mass of %s is not known, so it is %g kg. Give mass_kg.", mesh_file, own.mass_kg)
        return [own]
    if material.mass_kg or material.friction:
        raise ConfigError("mass_kg and friction describe an object of your own. Give its object_mesh too.")
    props = {
        "block": (trimesh.creation.box(BLOCK_M), 0.15),
        "can": (trimesh.creation.cylinder(0.027, 0.09), 0.2),
        "ball": (trimesh.creation.icosphere(2, 0.03), 0.06),
    }
    for name, (mesh, _) in props.items():
        mesh.export(folder / f"{name}.stl")
    return [RigidObject(load_object(folder / f"{name}.stl"), kg, DEFAULT_FRICTION) for name, (_, kg) in props.items()]
