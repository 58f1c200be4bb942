import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of recordings and third-party robots, which is not part of the project."""
    folder = Path(os.environ.get("HAND_RETARGET_TEST_DATA") or Path(__file__).resolve().parents[2] / "shared")
    if not (folder / "data").is_dir():
        pytest.skip(f"no test data in {folder}: set HAND_RETARGET_TEST_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    """A copy of what a release holds, so that building it leaves the checkout as it is."""
    checkout, copy = Path(__file__).resolve().parents[1], tmp_path_factory.mktemp("sources")
    for folder in ("hand_retarget", "config", "launch", "resource", "urdf"):
        shutil.copytree(checkout / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("package.xml", "setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in", "LICENSE"):
        shutil.copy(checkout / file, copy)
    return copy
