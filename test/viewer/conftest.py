import pytest

from hand_retarget import Retargeter
from hand_retarget.display.browser.scene import HandViewer


@pytest.fixture(scope="module")
def hand():
    return Retargeter()


@pytest.fixture
def viewer(hand):
    hand.reset()
    with HandViewer({"right": hand.model}) as viewer:
        yield viewer


@pytest.fixture
def node(viewer):
    """Look up what the browser is told to draw."""
    return viewer._server.scene.get_handle_by_name
