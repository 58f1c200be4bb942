from itertools import product

import numpy as np
import pytest

from hand_retarget.core.errors import ConfigError, ModelError
from hand_retarget.core.resources import resource_path
from hand_retarget.robot.geometry.capsules import fit_capsules, surface_distances
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from tools.write_inspire_urdf import Hand

SIDES = pytest.mark.parametrize("side", ["left", "right"])


def inspire(side, urdf=None):
    return load_hand(load_profile("inspire"), side, urdf)


@SIDES
def test_the_shipped_urdf_is_what_its_generator_writes(side):
    assert resource_path("urdf", f"inspire_{side}.urdf").read_text() == Hand(side).text()


@SIDES
def test_our_tips_are_within_a_millimetre_of_dex_urdfs_over_the_whole_range(shared, side):
    ours = inspire(side)
    theirs = inspire(side, shared / f"robots/inspire_dexurdf/inspire_hand_{side}.urdf")
    assert (ours.model.link_names, ours.model.joint_names) == (theirs.model.link_names, theirs.model.joint_names)
    np.testing.assert_allclose([ours.opened, ours.closed], [theirs.opened, theirs.closed], atol=1e-3)
    tips = [ours.model.link_index(finger.tip) for finger in ours.anatomy.fingers]
    for yaw, rest in product(np.linspace(0, 1, 9), repeat=2):
        driven = np.array([yaw, *[rest] * 5]) * theirs.closed
        one, other = (hand.model.link_transforms(hand.model.expand(driven))[tips, :3, 3] for hand in (ours, theirs))
        assert np.linalg.norm(one - other, axis=1).max() < 0.001


@SIDES
@pytest.mark.parametrize("kind", ["xr", "dfq", "ftp"])
def test_unitrees_models_get_stand_ins_and_say_so(shared, kind, side):
    hand = inspire(side, next((shared / f"robots/inspire_unitree_{kind}").glob(f"*{side}*.urdf")))
    assert len(hand.model.driven_names) == 6
    assert any("stand in" in note for note in hand.notes)
    assert "<mesh" not in hand.model.description
    assert all(finger.tip in hand.model.link_names for finger in hand.anatomy.fingers)


def test_the_other_sides_urdf_is_refused():
    with pytest.raises(ModelError, match="is not a left hand"):
        inspire("left", resource_path("urdf", "inspire_right.urdf"))


@pytest.mark.parametrize("link", ["thumb_distal", "index_intermediate"])
def test_capsules_follow_the_meshes_of_the_pinching_links(shared, link):
    import trimesh

    shapes = inspire("right", shared / "robots/inspire_dexurdf/inspire_hand_right.urdf").model.robot.shapes(
        link, "collision"
    )
    (shape,) = shapes
    points, _ = trimesh.sample.sample_surface(shape.mesh().convex_hull, 2000, seed=1)
    assert np.percentile(np.abs(surface_distances(points, fit_capsules(shapes)).min(1)), 90) < 0.001


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("vector_scale", "vector_scal", "Did you mean 'vector_scale'"),
        ("1.15", "-1", "vector_scale: Input should be greater than 0"),
        ("namings:", "namings: [", "cannot be read as YAML"),
    ],
)
def test_a_faulty_profile_is_named_with_its_key(tmp_path, old, new, words):
    path = tmp_path / "hand.yaml"
    path.write_text(resource_path("config", "inspire.yaml").read_text().replace(old, new))
    with pytest.raises(ConfigError, match=f"hand.yaml: .*{words}"):
        load_profile(path)
