"""A right hand of boxes, fingers along z and palm facing x, with the oddities that users' models have."""

FINGERS = ("index", "middle", "ring", "little")


def _part(name, parent, place, axis, limits, length, turn="0 0 0"):
    shape = f'<origin xyz="0 0 {length / 2}"/><geometry><box size="0.015 0.015 {length - 0.002}"/></geometry>'
    shapes = f"<visual>{shape}</visual><collision>{shape}</collision>" if length else ""
    return (
        f'<link name="{name}">{shapes}</link><joint name="{name}_joint" type="{"revolute" if axis else "fixed"}">'
        f'<parent link="{parent}"/><child link="{name}"/><origin xyz="{place}" rpy="{turn}"/>'
        f'<axis xyz="{axis or "1 0 0"}"/>'
        f'<limit lower="{limits[0]}" upper="{limits[1]}" effort="1" velocity="20"/></joint>'
    )


def _digit(name, parent, place, turn, lengths, outer):
    parts = []
    for number, length in enumerate(lengths):
        parts.append(_part(f"{name}_{number}", parent, place, "0 1 0", outer if number else (0, 1.6), length, turn))
        parent = f"{name}_{number}"
        place = f"0 0 {length}"
        turn = "0 0 0"
    return [*parts, _part(f"{name}_tip", parent, place, "", (0, 0), 0)]


def hand_parts(fingers=FINGERS, outer=(0, 1.6), pitch_m=0.022, spreads=False, fan=0.0, rods=False, thumb="thumb"):
    shape = '<origin xyz="0 0 0.045"/><geometry><box size="0.02 0.085 0.085"/></geometry>'
    parts = [f'<link name="palm"><visual>{shape}</visual><collision>{shape}</collision></link>']
    for number, name in enumerate(fingers):
        parent = "palm"
        place = f"0 {(1.5 - number) * pitch_m} 0.095"
        turn = f"{(number - 1.5) * fan} 0 0"
        if spreads:
            parts.append(_part(f"{name}_side", parent, place, "1 0 0", (-0.3, 0.3), 0, turn))
            parent = f"{name}_side"
            place = "0 0 0"
            turn = "0 0 0"
        parts += _digit(name, parent, place, turn, (0.042, 0.026, 0.024), outer)
        if rods:
            parts.append(_part(f"rod_{number}", f"{name}_0", "-0.01 0 0.01", "0 1 0", (-1, 1), 0))
    parts.append(_part(f"{thumb}_turn", "palm", "0.02 0.036 0.02", "0 0 -1", (0, 1.6), 0))
    return parts + _digit(thumb, f"{thumb}_turn", "0 0 0", "0 -1.1 -1.5708", (0.045, 0.032, 0.028), (0, 1.3))


def hand_urdf(**oddities):
    return f'<robot name="boxes">{"".join(hand_parts(**oddities))}</robot>'


def hand_mjcf():
    """It has no tips, and each finger's last joint follows the one before."""

    def digit(name, place, lengths, turn="0 0 0"):
        return (
            f'<body name="{name}_{len(lengths)}" pos="{place}" euler="{turn}"><joint name="{name}_{len(lengths)}"/>'
            f'<geom type="capsule" size="0.007" fromto="0 0 0.007 0 0 {lengths[0] - 0.007}"/>'
            f"{digit(name, f'0 0 {lengths[0]}', lengths[1:]) if lengths[1:] else ''}</body>"
        )

    digits = [digit(name, f"0 {0.033 - 0.022 * i} 0.095", (0.042, 0.026, 0.024)) for i, name in enumerate(FINGERS)]
    couplings = [f'<joint joint1="{name}_1" joint2="{name}_2" polycoef="0.1 0.8 0 0 0"/>' for name in FINGERS]
    return (
        '<mujoco><compiler angle="radian"/><default><joint axis="0 1 0" range="0 1.6"/></default><worldbody>'
        '<body name="palm"><geom type="box" size="0.01 0.042 0.042" pos="0 0 0.045"/>'
        f"{''.join(digits)}{digit('thumb', '0.02 0.04 0.02', (0.045, 0.032, 0.028), '-0.8 0 -0.9')}</body></worldbody>"
        f"<equality>{''.join(couplings)}</equality></mujoco>"
    )
