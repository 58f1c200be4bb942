"""A body's file gives the same points however it is written, or a refusal that names the cause."""

import re

import numpy as np
import pytest
from figures import marching
from recordings import bvh
from scipy.spatial.transform import Rotation

from hand_retarget import RetargetError, Source
from hand_retarget.formats.recordings.bodies import read_body_recording
from hand_retarget.formats.recordings.bvh import read_bvh
from hand_retarget.human.skeleton import built_in_body
from hand_retarget.human.smplh import JOINT_NAMES
from hand_retarget.retargeting.body.fitting import ROBOT_FROM_SMPL

CONTROL = bvh()
ROTATIONS = "Zrotation Yrotation Xrotation"
SIX_CHANNELS = f"CHANNELS 6 Xposition Yposition Zposition {ROTATIONS}"
REST = built_in_body().rest[:22] @ ROBOT_FROM_SMPL.T
STANDING = REST - (0.0, 0.0, REST[:, 2].min() - 0.02)
ON_ITS_SIDE = Rotation.from_euler("x", -90, degrees=True).apply(STANDING * (1.0, 0.2, 1.0)) + np.array([0, 0.5, 0.2])
"""It lies along y, with its arms near its trunk."""


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, rate_key="fps", **source):
        """Read BVH's text, or one frame's joints."""
        if isinstance(content, str):
            path = tmp_path / "a.bvh"
            path.write_text(content)
        else:
            path = tmp_path / "a.npz"
            np.savez(path, positions=[content] * 3, joint_names=JOINT_NAMES[:22], **{rate_key: 30})
        return read_body_recording(path, Source(**source))

    return save_and_read


def with_position_channels(share):
    """Give every joint position channels, which hold this share of its offset."""
    hierarchy, _, rows = CONTROL.partition("0.04\n")
    offsets = re.findall(r"OFFSET (.*)\nCHANNELS 3", hierarchy)
    cells = " ".join(f"{share * float(value)}" for offset in offsets for value in [*offset.split(), 0, 0, 0])
    rows = [" ".join([*row.split()[:6], cells]) for row in rows.splitlines()]
    return hierarchy.replace(f"CHANNELS 3 {ROTATIONS}", SIX_CHANNELS) + "0.04\n" + "\n".join(rows)


def under_a_root():
    text = CONTROL.replace("ROOT Hips", f"ROOT Root\n{{\nOFFSET 0 0 0\n{SIX_CHANNELS}\nJOINT Hips")
    return text.replace("MOTION", "}\nMOTION").replace("\n0 95", "\n0 0 0 0 0 0 0 95")


def named(form, joints, sides):
    return bvh([form.format(joint) for joint in joints.split()], sides)


FORMS = {
    "positions that replace the offsets": with_position_channels(1.0),
    "positions that add nothing to them": with_position_channels(0.0),
    "a root above the hips": under_a_root(),
    "offsets with angles": re.sub("(OFFSET .*)", r"\1 90 0 90", CONTROL),
    "a toe named ForeFoot": CONTROL.replace("ToeBase", "ForeFoot"),
    "no joint at the toe": re.sub(r"JOINT \w+ToeBase(\n{\nOFFSET .*\n).*\n(.*\n){4}", r"End Site\1", CONTROL).replace(
        " " + "0 " * 6 + "\n", "\n"
    ),
    "Windows": "\ufeff" + CONTROL.replace("\n", " \r\n").replace(" ", "\t"),
    "decimal commas": CONTROL.replace(".", ","),
    "braces on the names' lines": CONTROL.replace("\n{", " {"),
    "lower case": CONTROL.lower(),
    "one frame too many counted": CONTROL.replace("Frames: 4", "Frames: 5"),
    "an arbitrary unit": bvh(centimetre=2.0),
    "3ds Max": named("Bip01 {{}} {}", "Thigh Calf Foot Toe0 Clavicle UpperArm Forearm Hand", "LR"),
    "Character Creator": named("CC_Base_{{}}_{}", "Thigh Calf Foot ToeBase Clavicle Upperarm Forearm Hand", "LR"),
    "mocopi": named("{{}}_{}", "up_leg low_leg foot toes shoulder up_arm low_arm hand", "lr"),
    "Kinect": named("{}{{}}", "Hip Knee Ankle Foot Collar Shoulder Elbow Wrist", ("Left", "Right")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_bvh_gives_the_controls_points(read, form):
    control = read(CONTROL)
    found = read(FORMS[form])
    np.testing.assert_allclose(found.human.values, control.human.values, atol=1e-9)
    np.testing.assert_allclose(found.t, control.t)


def test_a_first_frame_apart_from_the_motion_is_replaced(read):
    control = read(CONTROL).human.values
    found = read(CONTROL.replace("\n0 95.0 0.0 ", "\n100 95.0 0.0 "))
    np.testing.assert_array_equal(found.human.values, control[[1, 1, 2, 3]])
    assert "first frame" in found.provenance.notes[-1]


@pytest.mark.parametrize("order", ["XYZ", "ZXY", "YXZ"])
def test_rotations_multiply_in_the_order_listed(tmp_path, order):
    channels = " ".join(f"{axis}rotation" for axis in order)
    hierarchy = f"ROOT a\n{{\nOFFSET 0 0 0\nCHANNELS 3 {channels}\nEnd Site\n{{\nOFFSET 1 2 3\n}}\n}}"
    (tmp_path / "a.bvh").write_text(f"HIERARCHY\n{hierarchy}\nMOTION\nFrames: 1\nFrame Time: 0.1\n10 20 30")
    _, positions, _ = read_bvh(tmp_path / "a.bvh")
    np.testing.assert_allclose(positions[0, 1], Rotation.from_euler(order, (10, 20, 30), degrees=True).apply((1, 2, 3)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CONTROL.replace("Frames: 4", "Frames: 1000000000"), "4 of its 1000000000 frames"),
        (CONTROL[:-20], "number of columns changed"),
        (CONTROL.replace("MOTION", CONTROL.partition("MOTION")[0][9:] + "MOTION"), "several skeletons"),
        (CONTROL.replace("Xrotation", "Wrotation", 1), "has the channels"),
        (CONTROL.replace("Time: 0.04", "Time: 0"), "no Frame Time"),
        (CONTROL.replace("LeftToeBase", "Claw"), "no joint for the left toe"),
        (bvh(sides=("Right", "Left")), "mirror image.*--left-handed"),
        (CONTROL.replace("JOINT", "JOINT a\n{\n" * 3000 + "JOINT", 1), "over 2000 joints"),
    ],
    ids=range(8),
)
def test_a_faulty_bvh_file_is_named_with_its_cause(read, text, cause):
    with pytest.raises(RetargetError, match=f"a.bvh: .*{cause}"):
        read(text)


@pytest.mark.parametrize("axes", ["ros", "y_up", "optical"])
@pytest.mark.parametrize("scale", [1.0, 1000.0])
@pytest.mark.parametrize("place", [(0.0, 0.0, 0.0), (0.7, 0.3, 0.0), (3.0, 0.0, -1.2)])
def test_a_body_that_stands_shows_its_axes_and_unit(read, axes, scale, place):
    joints = STANDING + place
    found = read(scale * joints @ Source(axes=axes).to_ros_axes.T)
    np.testing.assert_allclose(found.human.values, read(joints, axes="ros", units="m").human.values, atol=1e-9)
    notes = " ".join(found.provenance.notes)
    assert (f"axes are {axes}" in notes) == (axes != "ros")
    assert ("millimetres" in notes) == (scale != 1.0)


def test_amass_entries_by_name_are_as_its_packed_poses(tmp_path):
    entries = marching(5)
    np.savez(tmp_path / "packed.npz", **entries)
    root, body, hands = np.split(entries.pop("poses"), [3, 66], axis=1)
    np.savez(tmp_path / "named.npz", **entries, root_orient=root, pose_body=body, pose_hand=hands)
    packed, by_name = (read_body_recording(tmp_path / f"{name}.npz", Source()) for name in ("packed", "named"))
    for name, track in packed.tracks.items():
        np.testing.assert_array_equal(by_name.tracks[name].values, track.values)


def test_a_body_that_lies_along_y_is_never_stood_up(read):
    with pytest.raises(RetargetError, match=r"which way is up. Give --axes"):
        read(ON_ITS_SIDE)
    told = read(ON_ITS_SIDE, axes="ros")
    assert told.provenance.notes == ()
    np.testing.assert_array_equal(read(ON_ITS_SIDE, "mocap_framerate").human.values, told.human.values)


def test_a_tilted_camera_is_not_taken_to_be_level(read):
    seen = Rotation.from_euler("y", 25, degrees=True).apply(STANDING) + np.array([3.0, 0.0, -1.0])
    with pytest.raises(RetargetError, match=r"leans by 2\d degrees"):
        read(seen @ Source(axes="optical").to_ros_axes.T)


def test_given_axes_that_turn_a_body_upside_down_are_doubted(read):
    seen = (STANDING + np.array([3.0, 0.0, -1.0])) @ Source(axes="optical").to_ros_axes.T
    (note,) = read(seen, axes="y_up").provenance.notes
    assert "upside down" in note
    assert "--axes optical" in note
