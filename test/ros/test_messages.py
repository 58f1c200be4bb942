import numpy as np
import pytest
from sensor_msgs.msg import JointState, PointCloud2, PointField

from hand_retarget.core.errors import InputError
from hand_retarget.formats.messages import read_named_values, read_point_cloud, read_pose_array
from hand_retarget.ros.messages import header, keypoints_message, points_message, pose_message

POINTS = np.random.default_rng(0).normal(size=(26, 3))
KEPT = {
    21: list(range(21)),
    25: [row for row in range(25) if row not in (5, 10, 15, 20)],
    26: [row for row in range(26) if row not in (0, 6, 11, 16, 21)],
}
ROUTES = [(keypoints_message, read_pose_array), (points_message, read_point_cloud)]


@pytest.mark.parametrize(("build", "read"), ROUTES)
@pytest.mark.parametrize("count", KEPT)
def test_each_layout_gives_the_common_points(build, read, count):
    assert np.array_equal(read(build(POINTS[:count], 1.5)), POINTS[KEPT[count]])


@pytest.mark.parametrize(("build", "read"), ROUTES)
@pytest.mark.parametrize("count", [0, 20, 22])
def test_another_count_is_refused(build, read, count):
    with pytest.raises(InputError, match=f"has {count} points"):
        read(build(POINTS[:count], 1.5))


def test_a_cloud_may_be_big_endian_padded_reordered_and_in_rows():
    data = np.zeros((3, 8, 5), ">f4")
    data[:, :7, [3, 0, 1]] = POINTS[:21].reshape(3, 7, 3)
    places = {"y": 0, "z": 4, "intensity": 8, "x": 12}
    fields = [PointField(name=name, offset=at, datatype=PointField.FLOAT32, count=1) for name, at in places.items()]
    cloud = PointCloud2(height=3, width=7, fields=fields, is_bigendian=True, point_step=20, row_step=160)
    cloud.data = data.tobytes()
    np.testing.assert_allclose(read_point_cloud(cloud), POINTS[:21], rtol=1e-6)
    cloud.data = data.tobytes()[:200]
    with pytest.raises(InputError, match="too short"):
        read_point_cloud(cloud)
    cloud.fields = fields[:3]
    with pytest.raises(InputError, match="lacks"):
        read_point_cloud(cloud)


def test_named_values_are_found_in_any_order():
    message = pose_message(0.0, hand_pose=POINTS[:15], transl=[1, 2, 3])
    values = read_named_values(JointState(name=message.name[::-1], position=message.position[::-1]))
    assert values["transl"].tolist() == [1, 2, 3]
    assert np.array_equal(values["hand_pose"], POINTS[:15].ravel())


@pytest.mark.parametrize("names", [["a.0", "a.2"], ["a.0", "a.0"], ["a.1", "a.2"], ["a.x", "a.y"], ["a.0"]])
def test_misnamed_values_are_refused(names):
    with pytest.raises(InputError, match="Name"):
        read_named_values(JointState(name=names, position=[0.0, 0.0]))


def test_seconds_just_below_a_whole_one_make_a_valid_stamp():
    stamp = header(1.9999999999).stamp
    assert (stamp.sec, stamp.nanosec) == (2, 0)
