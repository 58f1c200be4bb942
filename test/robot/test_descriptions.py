"""Descriptions as makers write them, and small ones that ask for too much."""

import json
import os

import numpy as np
import pytest
import trimesh
from box_arms import arm_bodies, arm_parts, collada, part, robot_urdf

from hand_retarget.core.errors import ModelError
from hand_retarget.robot.description.mesh_files import read_mesh
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.model import RobotModel

ARM = arm_bodies("a", "0 0 0")


def read(folder, text, name="robot.xml"):
    (folder / name).write_text(text)
    return read_urdf(folder / name)


@pytest.mark.parametrize("kind", ["floating", "planar"])
def test_the_link_on_a_free_joint_is_the_root(tmp_path, kind):
    free = f'<link name="world"/><joint name="free" type="{kind}"><parent link="world"/><child link="base"/></joint>'
    loose = part("ball", "world", "1 0 0", "floating")
    found = RobotModel(read(tmp_path, robot_urdf(loose, arm_parts(), free)))
    assert found.description == RobotModel(read(tmp_path, robot_urdf(arm_parts()))).description
    with pytest.raises(ModelError, match=f"is {kind}, as only a base may be"):
        read(tmp_path, robot_urdf(arm_parts(), part("a", "link6", "0 0 0", kind), part("b", "a", "0 0 0", "revolute")))


def test_collada_is_read_in_metres_and_not_turned(tmp_path):
    (tmp_path / "a.dae").write_text(collada('<node><translate>0 0 10</translate><instance_geometry url="#g"/></node>'))
    mesh = trimesh.Trimesh(*read_mesh(tmp_path / "a.dae"))
    np.testing.assert_allclose(mesh.bounds, [(0, 0, 0.01), (0.04, 0.04, 0.05)], atol=1e-8)
    assert mesh.volume == pytest.approx(0.04**3 / 6)


def test_a_mesh_is_found_where_its_authors_absolute_path_is_not(tmp_path):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes/a.dae").write_text(collada())
    mesh = '<visual><geometry><mesh filename="file:///home/author/share/arm/meshes/a.dae"/></geometry></visual>'
    robot = read(tmp_path, f'<robot><link name="a">{mesh}</link></robot>')
    assert robot.shapes("a", "visual")[0].file == tmp_path / "meshes/a.dae"


def test_no_mesh_is_read_without_end(tmp_path):
    doubling = '<node id="n0"/>'
    for level in range(40):
        twice = 2 * f'<instance_node url="#n{level}"/>'
        doubling += f'<node id="n{level + 1}">{twice}</node>'
    (tmp_path / "nodes.dae").write_text(collada('<node><instance_node url="#n40"/></node>', doubling))
    (tmp_path / "zeros.gltf").write_text(json.dumps({"accessors": [{"count": 10**10, "type": "VEC3"}]}))
    (tmp_path / "piped.gltf").write_text(json.dumps({"buffers": [{"uri": "pipe.stl"}]}))
    (tmp_path / "packed.zip").write_text("PK")
    os.mkfifo(tmp_path / "pipe.stl")
    with (tmp_path / "large.stl").open("wb") as large:
        large.truncate(1 << 30)
    causes = {
        "nodes.dae": "over 20,000 nodes",
        "zeros.gltf": "over 3,000,000 triangles",
        "piped.gltf": "a device or a pipe",
        "packed.zip": "ends in none of",
        "pipe.stl": "a device or a pipe",
        "large.stl": "over 128 MiB",
    }
    for name, words in causes.items():
        with pytest.raises(ModelError, match=words):
            read_mesh(tmp_path / name)

    (tmp_path / "a.obj").write_text("mtllib pipe.stl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert len(read_mesh(tmp_path / "a.obj").faces) == 1


@pytest.mark.parametrize(
    ("sections", "bodies", "words"),
    [
        ('<asset><texture name="t" builtin="flat" width="30000" height="30000"/></asset>', "", "<texture> of 30000"),
        ('<asset><hfield name="h" nrow="40000" ncol="40000" size="1 1 1 1"/></asset>', "", "<hfield> of 40000"),
        ("", '<replicate count="200"><replicate count="200"><site/></replicate></replicate>', "<replicate> that"),
        ("", '<composite type="cable" count="9999999 1 1"/>', "<composite> that"),
        ("", '<flexcomp name="f" count="500 500 500"/>', "<flexcomp> that"),
        ('<include file="pipe"/>', "", "a device or a pipe"),
        ('<include file="inner.xml"/>', "", "a device or a pipe"),
        ('<include file="robot.xml"/>', "", "includes itself"),
        ('<asset><model name="m" file="robot.xml"/></asset>', "", "includes itself"),
        ('<asset><model name="m" file="pipe"/></asset>', "", "a device or a pipe"),
        ('<asset><mesh name="m" file="pipe"/></asset>', "", "a device or a pipe"),
    ],
)
def test_an_mjcf_that_asks_for_too_much_is_refused(tmp_path, sections, bodies, words):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "inner.xml").write_text('<mujoco><include file="pipe"/></mujoco>')
    with pytest.raises(ModelError, match=words):
        read(tmp_path, f"<mujoco>{sections}<worldbody>{ARM}{bodies}</worldbody></mujoco>")


def test_what_an_mjcf_has_beside_its_robot_is_never_loaded(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    rest = (
        '<size memory="900G" nkey="900000000"/><extension><plugin plugin="absent"/></extension>'
        '<asset><texture name="t" type="2d" file="pipe.png"/><material name="m" texture="t"/></asset>'
    )
    assert len(RobotModel(read(tmp_path, f"<mujoco>{rest}<worldbody>{ARM}</worldbody></mujoco>")).joint_names) == 6


def test_an_mjcf_of_included_and_attached_files(tmp_path):
    (tmp_path / "arm/assets").mkdir(parents=True)
    trimesh.creation.box((0.1, 0.2, 0.3)).export(tmp_path / "arm/assets/box.stl")
    (tmp_path / "arm/assets.xml").write_text('<mujoco><asset><mesh file="box.stl"/></asset></mujoco>')
    meshed = ARM.replace("<body", '<geom type="mesh" mesh="box"/><body', 2).partition("/>")[2]
    (tmp_path / "arm/arm.xml").write_text(
        f'<mujoco><compiler assetdir="assets"/><include file="assets.xml"/><worldbody>{meshed}</worldbody></mujoco>'
    )
    attached = '<replicate count="2" offset="0 1 0"><attach model="arm" body="a0" prefix="my_"/></replicate>'
    scene = f'<mujoco><asset><model name="arm" file="arm/arm.xml"/></asset><worldbody>{attached}</worldbody></mujoco>'
    robot = read(tmp_path, scene)
    assert len(RobotModel(robot).joint_names) == 12
    (shape,) = robot.shapes("my_a01", "collision")
    np.testing.assert_allclose(shape.mesh().extents, (0.1, 0.2, 0.3), atol=1e-6)
