import pytest

from hand_retarget.display.browser.view import BrowserView
from hand_retarget.robot.robot import load_robot


@pytest.fixture(scope="module")
def robot():
    return load_robot("inspire")


@pytest.fixture
def view():
    with BrowserView() as view:
        yield view
