import numpy as np
import trimesh

from hand_retarget.audit.measures.distances import Surfaces
from hand_retarget.audit.measures.self_contact import self_contact_of
from hand_retarget.core.transforms import from_poses
from hand_retarget.robot.geometry.solids import Solid
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile


def test_the_tree_finds_what_trying_every_point_finds():
    random = np.random.default_rng(0)
    ring = trimesh.creation.torus(0.04, 0.012)
    solid = Solid(ring.vertices, ring.faces)
    clouds = [random.normal(0, 0.012, (n, 3)) for n in (1, 400, 1500)]
    moves = from_poses(np.concatenate([random.normal(0, 0.04, (12, 3, 3)), random.normal(size=(12, 3, 4))], axis=2))
    found = Surfaces(clouds).nearest(solid, moves, np.inf)
    for i, cloud in enumerate(clouds):
        every = solid.signed_distance(cloud @ moves[:, i, :3, :3].swapaxes(1, 2) + moves[:, i, None, :3, 3])
        np.testing.assert_allclose(found.distance[:, i], every.min(axis=1), atol=2e-4)
    assert found.distance.min() < -0.005
    np.testing.assert_allclose(
        solid.signed_distance(found.point - found.distance[..., None] * found.normal), 0, atol=1e-9
    )


def test_overlaps_agree_with_mujoco(overlap_m):
    hand = load_hand(load_profile("inspire"), "right")
    theirs = overlap_m("right")
    model = hand.model
    random = np.random.default_rng(1)
    positions = model.expand(random.uniform([1.1, 0.2, 0.5, 0, 0, 0], [1.3, 0.6, 1.0, 0.5, 0.5, 0.5], (100, 6)))
    expected = np.array([theirs(dict(zip(model.joint_names, row, strict=True))) for row in positions]).clip(0)
    found = self_contact_of(hand).overlaps(model.link_transforms(positions)).depth_m
    shallow = expected < 0.004
    assert (expected[shallow] > 0.001).sum() >= 3
    np.testing.assert_allclose(found[shallow], expected[shallow], atol=1e-3)  # Half the points' spacing.
    assert (found[~shallow] > 0.003).all() and self_contact_of(hand).reachable == [1]


def test_the_quick_estimate_hides_no_overlap():
    hand = load_hand(load_profile("inspire"), "right")
    model = hand.model
    contact = self_contact_of(hand)
    links = model.link_transforms(model.expand(np.random.default_rng(2).uniform(model.lower, model.upper, (100, 6))))
    assert_finds_the_exact_overlaps(contact, links)


def test_no_overlap_is_passed_over_in_a_slow_motion():
    hand = load_hand(load_profile("inspire"), "right")
    there = np.linspace(hand.opened, [1.3, 0.6, 1.0, 0.5, 0.5, 0.5], 150)
    assert_finds_the_exact_overlaps(self_contact_of(hand), hand.model.posed(np.vstack([there, there[::-1]])))


def assert_finds_the_exact_overlaps(contact, links):
    """The search of the exact meshes stops within 0.2 mm of the deepest point."""
    exact_m = -np.min([contact._gaps(links, pair, 1e-9) for pair in contact.pairs], axis=0).clip(max=0.0)
    assert 8 < (exact_m > 0.0).sum() < len(links)
    deeper_m = contact.overlaps(links).depth_m - exact_m
    assert deeper_m.min() > -1e-9 and deeper_m.max() < 2e-4
