"""No command writes or removes anything through a symbolic link that the user has not named."""

import shutil
from pathlib import Path

import pytest
from demonstrations import record as record_demonstration

from hand_retarget.audit.reports.outputs import QUALITY, STRICT, VISUAL
from hand_retarget.core.files import draft_of, remove_drafts
from hand_retarget.formats.manifest import MANIFEST

NAMES = (QUALITY, STRICT, VISUAL, MANIFEST, "report.html", "video.mp4", "summary.csv", "passing.txt", "take.npz")
CONTENT = '{"stages": [{"name": "audit", "input": {"path": "../motions/take.npz"}}], "hand_folders": ["right"]}'


@pytest.fixture
def elsewhere(tmp_path):
    """A folder that looks like an audit's. It must be as it was when the test ends."""
    folder = tmp_path / "elsewhere"
    folder.mkdir()
    for name in NAMES:
        (folder / name).write_text(CONTENT)
    yield folder
    assert {file.name: file.read_text() for file in folder.iterdir()} == dict.fromkeys(NAMES, CONTENT)


@pytest.fixture(scope="module")
def demonstration(tmp_path_factory):
    return record_demonstration(tmp_path_factory.mktemp("links"), 2.0, cameras={}, measured=None, rate_hz=30)


def link(place, target):
    Path(place).parent.mkdir(parents=True, exist_ok=True)
    Path(place).symlink_to(target)


@pytest.mark.parametrize("place", ["audit", "audit/right"])
@pytest.mark.parametrize("source", ["demos", "demos/episode"])
def test_a_demonstration_with_a_linked_folder_is_refused(cli, demonstration, elsewhere, place, source):
    shutil.copytree(demonstration, "demos/episode")
    link(f"demos/episode/{place}", elsewhere)
    done = cli(f"audit {source} --no-render")
    assert done.code == 2
    assert f"{place}: is a symbolic link" in done.out + done.err


def test_linked_reports_are_replaced(cli, demonstration, elsewhere):
    shutil.copytree(demonstration, "demos/episode")
    for name in NAMES[:-1]:
        for folder in ("demos/episode/audit", "demos/episode/audit/right", "demos_audit"):
            if (folder, name) != ("demos_audit", MANIFEST):
                link(f"{folder}/{name}", elsewhere / name)
    assert cli("audit demos --no-render").code == 0
    assert Path("demos_audit/passing.txt").read_text().endswith("demos/episode\n")
    assert not Path("demos/episode/audit/report.html").is_symlink()


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("audit motions", "motions_audit"),
        ("audit motions", "motions_audit/take"),
        ("audit motions/take.npz", "motions/take_audit"),
        ("run motions -o out", "out/take.npz"),
        ("refine motions -o out --device cpu", "out/take.npz"),
        ("attach motions/take.npz --task task.yaml -o out", "out/motion_augmented.npz"),
    ],
)
def test_a_link_at_a_name_that_the_command_chooses_is_refused(cli, record, elsewhere, line, place):
    record("motions/take.npz")
    link(place, elsewhere / "take.npz" if place.endswith(".npz") else elsewhere)
    done = cli(line)
    assert done.code == 2
    assert f"{place}: is a symbolic link" in done.out + done.err


def test_a_linked_episode_has_its_reports_beside_the_link(cli, record, elsewhere):
    assert cli(f"run {record('take.npz')} -o store/motion.npz").code == 0
    link("store/motion_audit", elsewhere)
    link("chosen.npz", "store/motion.npz")
    assert cli("audit chosen.npz --no-render").code == 0
    assert "PASS</span> chosen.npz" in Path("chosen_audit/report.html").read_text()


def test_a_link_among_drafts_is_removed_and_not_followed(tmp_path, elsewhere):
    draft = draft_of(tmp_path / "out")
    draft.symlink_to(elsewhere)
    remove_drafts(tmp_path, [tmp_path / "out"])
    assert not draft.is_symlink()
