"""Former names."""

from hand_retarget.display.film import Film
from hand_retarget.display.palms import beside_human
from hand_retarget.display.palms import palm_viewpoint as palm_camera

__all__ = ["Stage", "beside_human", "palm_camera"]


class Stage(Film):
    camera = Film.viewpoint
