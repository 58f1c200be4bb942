"""A loss of one's own for the torch solver.

ros2 launch hand_retarget inspire.launch.py solver:=torch torch_loss:=examples/own_loss.py:pinch
"""

import torch

from hand_retarget import Guess


def pinch(guess: Guess) -> torch.Tensor:
    """Keep the robot's thumb and index fingertips as far apart as the human's."""
    robot_m = torch.linalg.norm(guess.links["thumb_tip"][:3, 3] - guess.links["index_tip"][:3, 3])
    human_m = torch.linalg.norm(guess.keypoints[4] - guess.keypoints[8])
    return torch.abs(robot_m - human_m)
