import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of recordings and third-party robots, which is not part of the project."""
    folder = Path(os.environ.get("HAND_RETARGET_TEST_DATA") or Path(__file__).resolve().parents[2] / "shared")
    if not (folder / "data").is_dir():
        pytest.skip(f"no test data in {folder}: set HAND_RETARGET_TEST_DATA")
    return folder.resolve()
