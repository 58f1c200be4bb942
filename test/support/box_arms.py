"""Arms of boxes that stand along z, with the ends that makers give them."""

SIX_JOINTS = (("0 0 1", 0.1), ("0 1 0", 0.35), ("0 1 0", 0.15), ("0 0 1", 0.2), ("0 1 0", 0.1), ("0 0 1", 0.06))
FIVE_JOINTS = (("0 0 1", 0.06), ("0 1 0", 0.14), ("0 1 0", 0.14), ("0 1 0", 0.07), ("0 0 1", 0.1))
BASE = '<link name="base"/>'


def part(name, parent, place, kind="fixed", axis="0 0 1", limits=(-2.6, 2.6), length=0.0, width=0.04, extra=""):
    """Return a link and its joint. The link is a box along z, or bare if it has no length."""
    shape = f'<origin xyz="0 0 {length / 2}"/><geometry><box size="{width} {width} {length - 0.02}"/></geometry>'
    shapes = f"<visual>{shape}</visual><collision>{shape}</collision>" if length else ""
    return (
        f'<link name="{name}">{shapes}</link><joint name="{name}_joint" type="{kind}">'
        f'<parent link="{parent}"/><child link="{name}"/><origin xyz="{place}"/><axis xyz="{axis}"/>'
        f'<limit lower="{limits[0]}" upper="{limits[1]}" effort="20" velocity="3"/>{extra}</joint>'
    )


def arm_parts(joints=SIX_JOINTS, prefix="link", place="0 0 0.1"):
    """Return the links `link1` and on, which stand on `base`."""
    parts = []
    parent = "base"
    for number, (axis, length) in enumerate(joints, start=1):
        parts.append(part(f"{prefix}{number}", parent, place, "revolute", axis, length=length))
        parent = f"{prefix}{number}"
        place = f"0 0 {length}"
    return "".join(parts)


def robot_urdf(*parts):
    return f'<robot name="boxes" xmlns:xacro="http://www.ros.org/wiki/xacro">{BASE}{"".join(parts)}</robot>'


def arm_bodies(prefix, place):
    """Return an arm of six joints as MJCF's bodies."""
    opening = f'<body name="{prefix}0" pos="{place}">'
    height = 0.1
    for number, (axis, length) in enumerate(SIX_JOINTS, start=1):
        opening += (
            f'<body name="{prefix}{number}" pos="0 0 {height}">'
            f'<joint name="{prefix}{number}" axis="{axis}" range="-150 150"/>'
            f'<geom type="box" size="0.02 0.02 {length / 2 - 0.01}" pos="0 0 {length / 2}"/>'
        )
        height = length
    return opening + "</body>" * 7


def collada(nodes='<node><instance_geometry url="#g"/></node>', library="", unit_m=0.001):
    """Return a COLLADA file of a tetrahedron whose edges are 40 units long, and whose texture is lost."""
    return (
        '<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">'
        f'<asset><unit name="u" meter="{unit_m}"/><up_axis>Y_UP</up_axis></asset>'
        '<library_images><image id="i"><init_from>lost.png</init_from></image></library_images>'
        '<library_geometries><geometry id="g"><mesh><source id="s">'
        '<float_array id="f" count="12">0 0 0 40 0 0 0 40 0 0 0 40</float_array><technique_common>'
        '<accessor source="#f" count="4" stride="3"><param name="X" type="float"/><param name="Y" type="float"/>'
        '<param name="Z" type="float"/></accessor></technique_common></source>'
        '<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>'
        '<polylist count="4"><input semantic="VERTEX" source="#v" offset="0"/><vcount>3 3 3 3</vcount>'
        "<p>0 2 1 0 1 3 0 3 2 1 2 3</p></polylist></mesh></geometry></library_geometries>"
        f"<library_nodes>{library}</library_nodes>"
        f'<library_visual_scenes><visual_scene id="w">{nodes}</visual_scene></library_visual_scenes>'
        '<scene><instance_visual_scene url="#w"/></scene></COLLADA>'
    )
