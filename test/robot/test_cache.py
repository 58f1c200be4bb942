"""Cached geometry is computed again when its input, or any code that it depends on, changes."""

import shutil

import numpy as np
import pytest
import trimesh

from hand_retarget.robot.description.shapes import Shape
from hand_retarget.robot.geometry import cache
from hand_retarget.robot.geometry.capsules import fit_capsules
from hand_retarget.robot.geometry.objects import ObjectMesh


def grid_of_box(folder, size_m):
    trimesh.creation.box([size_m] * 3).export(folder / "box.stl")
    return ObjectMesh(folder / "box.stl").grid.values


def capsules_of_box(_, size_m):
    return fit_capsules([Shape("box", np.eye(4), np.full(3, size_m))])


@pytest.mark.parametrize(
    ("compute", "source"), [(grid_of_box, "geometry/solids.py"), (capsules_of_box, "description/shapes.py")]
)
def test_an_entry_is_reused_until_its_input_or_code_changes(tmp_path, monkeypatch, compute, source):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def entries_after(size_m):
        compute(tmp_path, size_m)
        return len(list(tmp_path.glob("hand_retarget/*")))

    assert [entries_after(0.01), entries_after(0.01), entries_after(0.011)] == [1, 1, 2]
    code = shutil.copytree(cache._CODE, tmp_path / "robot")
    (code / source).write_text((code / source).read_text() + "EDITED = True\n")
    monkeypatch.setattr(cache, "_CODE", code)
    assert entries_after(0.01) == 3
