from pathlib import Path

from hand_retarget import Retargeter
from hand_retarget.core.resources import resource_path

HERE = Path(__file__).parent


def test_a_profile_and_a_calibration_of_version_one_open():
    urdf = resource_path("urdf", "inspire_right.urdf")
    hand = Retargeter(HERE / "profile_v1.yaml", urdf=urdf, calibration=HERE / "calibration_v1.yaml")
    assert hand.tip_links[-1] == "pinky_tip" and hand.calibration.closed_curl_deg[2] == 205.0
