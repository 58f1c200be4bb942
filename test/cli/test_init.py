import xml.etree.ElementTree as ET

import numpy as np
import pytest
from PIL import Image

from benchmarks.disguise import disguise
from hand_retarget import Retargeter
from hand_retarget.core.resources import resource_path
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.robot.hand.profile import load_profile

OURS = resource_path("urdf", "inspire_left.urdf")


def played(hand):
    return np.array([hand.step(gesture_keypoints(t, hand.side), t).joint_positions for t in np.arange(0, 14, 0.05)])


def test_a_disguised_hand_moves_as_the_shipped_profile_has_it(cli, tmp_path):
    names = disguise(OURS, tmp_path / "q.urdf", 3)
    result = cli("init q.urdf -o profiles/q.yaml")
    assert result.code == 0 and "a left hand with 5 digits and 6 motors" in result.out and "touch: index." in result.out
    assert "the built-in gestures pass the audit" in result.out
    assert len(Image.open(tmp_path / "profiles/q.png").getcolors(1 << 20)) > 100
    known = Retargeter(side="left")
    found = Retargeter(tmp_path / "profiles/q.yaml", "left")
    columns, signs = zip(
        *((found.joint_names.index(names[name][0]), names[name][1]) for name in known.joint_names), strict=True
    )
    np.testing.assert_allclose(played(found)[:, columns] * signs, played(known), atol=5e-3)
    assert "--force" in cli("init q.urdf -o profiles/q.yaml").err


def test_xacro_with_a_package_and_no_tips(cli, tmp_path):
    root = ET.parse(OURS).getroot()
    package = tmp_path / "src" / "checkout"
    root[:] = [part for part in root if "_tip" not in part.get("name")]
    package.mkdir(parents=True)
    (package / "package.xml").write_text("<package><name>my_hand</name></package>")
    (package / "parts.xacro").write_text(
        ET.tostring(root, encoding="unicode").replace('upper="1.47"', 'upper="${most}"')
    )
    (package / "hand.xacro").write_text(
        '<robot name="h" xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:property name="most" value="1.4"/>'
        '<xacro:include filename="$(find my_hand)/parts.xacro"/></robot>'
    )
    result = cli("init src/checkout/hand.xacro -o h.yaml")
    assert result.code == 0 and "unsure: Some tips have no link" in result.err
    found = Retargeter(tmp_path / "h.yaml", "left")
    known = Retargeter(side="left")
    tips = [
        hand.model.link_transforms(hand.open_positions)[list(map(hand.model.link_index, hand.tip_links)), :3, 3]
        for hand in (found, known)
    ]
    assert np.linalg.norm(tips[0] - tips[1], axis=1).max() < 0.005 and found.model.upper.max() == 1.4


def test_a_hand_of_a_humanoid_with_no_meshes(cli, shared, tmp_path, caplog):
    robot = shared / "robots/unitree_g1/g1_29dof_rev_1_0_with_inspire_hand_FTP.urdf"
    assert "a humanoid with 6 joints in a leg" in cli(f"init {robot} -o whole.yaml").out
    assert cli(f"init {robot} -o h.yaml --side left").code == 0 and "Capsules along its bones stand in" in caplog.text
    assert load_profile(tmp_path / "h.yaml").namings[0].fingers["little"].end == "left_little_2"
    assert len(Retargeter(tmp_path / "h.yaml", "left").joint_names) == 12


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("{odd} -o h.yaml", "no hand of three to five"),
        ("{ours} -o h.yaml --side right", "has a left hand"),
        ("{ours} -o h.urdf", "ends in .yaml"),
    ],
)
def test_bad_input(cli, odd_urdf, tmp_path, words, message):
    result = cli("init " + words.format(odd=odd_urdf, ours=OURS))
    assert result.code == 2 and message in result.err and not list(tmp_path.iterdir())
