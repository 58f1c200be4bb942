"""Run by LeRobot's own Python: save what its loader gives for each episode's first, middle and last frame."""

import sys

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

data = LeRobotDataset("local/demos", root=sys.argv[1], video_backend="pyav")
spans = [(one["dataset_from_index"], one["dataset_to_index"]) for one in data.meta.episodes]
frames = [data[index] for start, end in spans for index in (start, (start + end) // 2, end - 1)]
np.savez(sys.argv[2], **{key: [np.asarray(frame[key]) for frame in frames] for key in frames[0]})
