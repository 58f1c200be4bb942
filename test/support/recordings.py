"""Hands and bodies in the forms that other programs save."""

import io

import h5py
import numpy as np

FINGERS = ("index", "middle", "ring", "little")
MIXAMO = ("{}UpLeg", "{}Leg", "{}Foot", "{}ToeBase", "{}Shoulder", "{}Arm", "{}ForeArm", "{}Hand")
XSENS = ("{}Hip", "{}Knee", "{}Ankle", "{}Toe", "{}Collar", "{}Shoulder", "{}Elbow", "{}Wrist")
UNREAL = ("thigh_{}", "calf_{}", "foot_{}", "ball_{}", "clavicle_{}", "upperarm_{}", "lowerarm_{}", "hand_{}")


def named(wrist, form, thumb, finger, fingers=FINGERS):
    """Return 21 names: `form` joins a digit's name and a point's."""
    return [
        wrist,
        *(form.format("thumb", part) for part in thumb),
        *(form.format(f, p) for f in fingers for p in finger),
    ]


_ARKIT = ("Knuckle", "IntermediateBase", "IntermediateTip", "Tip")
_PHALANGES = ("phalanx-proximal", "phalanx-intermediate", "phalanx-distal", "tip")
NAMINGS = {
    "MediaPipe": named("WRIST", "{}_{}", ("CMC", "MCP", "IP", "TIP"), ("FINGER_MCP", "PIP", "DIP", "TIP")),
    "WebXR": named("wrist", "{}-{}", ("metacarpal", "phalanx-proximal", *_PHALANGES[2:]), _PHALANGES),
    "OpenXR": [
        f"XR_HAND_JOINT_{name}_EXT".upper()
        for name in named(
            "wrist", "{}_{}", ("metacarpal", "proximal", "distal", "tip"), ("proximal", "intermediate", "distal", "tip")
        )
    ],
    "ARKit": named("wrist", "{}{}", _ARKIT, _ARKIT, [f"{finger}Finger" for finger in FINGERS]),
    "Leap": named("wrist", "{}_{}", *[("mcp", "pip", "dip", "end")] * 2),
    "Mixamo": named("mixamorig:RightHand", "mixamorig:RightHand_{}{}", "1234", "1234", (*FINGERS[:3], "pinky")),
    "MANO": named("wrist", "{}{}", *[("1", "2", "3", "_tip")] * 2, (*FINGERS[:3], "pinky")),
}


def table(header, rows):
    return "\n".join(",".join(map(str, row)) for row in (*([header] if header else []), *np.asarray(rows).tolist()))


def axes_of(names):
    return [f"{name}_{axis}" for name in names for axis in "xyz"]


def matrices(points):
    poses = np.tile(np.eye(4), (*points.shape[:-1], 1, 1))
    poses[..., :3, 3] = points
    return poses


def egodex(points, cameras=None):
    with h5py.File(stream := io.BytesIO(), "w") as file:
        names = ["rightHand", *(f"right{name[0].upper()}{name[1:]}" for name in NAMINGS["ARKit"][1:])]
        for name, places in (*zip(names, points.swapaxes(0, 1), strict=True), ("rightForearm", points[:, 0] - 0.2)):
            file[f"transforms/{name}"] = matrices(places)
            file[f"confidences/{name}"] = np.ones(len(points))
        if cameras is not None:
            file["transforms/camera"] = cameras
    return stream.getvalue()


def bvh(names=MIXAMO, sides=("Left", "Right"), centimetre=1.0, has_fingers=False):
    """A T-pose with y up, which moves 3 cm forward in four frames."""
    channels = []

    def joint(name, offset, *children):
        channels.append(name)
        place = " ".join(str(centimetre * value) for value in offset)
        inner = "".join(children) or "End Site\n{\nOFFSET 0 0 0\n}\n"
        return f"JOINT {name}\n{{\nOFFSET {place}\nCHANNELS 3 Zrotation Yrotation Xrotation\n{inner}}}\n"

    def chain(names, offsets, *beyond):
        return joint(names[0], offsets[0], *([chain(names[1:], offsets[1:], *beyond)] if names[1:] else beyond))

    limbs = []
    for side, x in zip(sides, (1, -1), strict=True):
        own = [name.format(side) for name in names]
        digits = [
            chain([f"{own[-1]}{digit}{n}" for n in "1234"], [(x * out, 0, z), *[(x * 3, 0, z / 5)] * 3])
            for digit, out, z in (("Thumb", 2, 4), ("Index", 9, 3), ("Middle", 9, 1), ("Ring", 9, -1), ("Pinky", 8, -3))
            if has_fingers
        ]
        limbs.append(chain(own[:4], [(9 * x, -5, 0), (0, -42, 0), (0, -41, 0), (0, -6, 13)]))
        limbs.append(chain(own[4:], [(5 * x, 45, 0), (13 * x, 0, 0), (28 * x, 0, 0), (25 * x, 0, 0)], *digits))
    rows = [f"0 {95 * centimetre} {frame * centimetre} " + "0 " * 3 * (1 + len(channels)) for frame in range(4)]
    root = "ROOT Hips\n{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation\n"
    return f"HIERARCHY\n{root}{''.join(limbs)}}}\nMOTION\nFrames: 4\nFrame Time: 0.04\n" + "\n".join(rows) + "\n"
