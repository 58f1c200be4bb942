import sys
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from hand_retarget.cli.main import main
from hand_retarget.human.gestures import gesture_keypoints

T = np.arange(60) / 30


@cache
def gestures(side):
    return np.array([gesture_keypoints(t_s, side) for t_s in T])


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["hand-retarget", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return run


@pytest.fixture
def record(tmp_path):
    """Save two seconds of gestures, from open to fist; `edit` may change the entries."""

    def save(name, side="right", edit=lambda entries: None):
        entries = {"keypoints": gestures(side).copy(), "t": T.copy(), "side": side}
        edit(entries)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as stream:
            np.savez(stream, **entries)
        return path

    return save
