"""From keypoints to robot motion, frame after frame: screening, intent, filtering and the `Retargeter`."""
