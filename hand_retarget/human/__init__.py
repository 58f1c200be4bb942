"""The human: keypoint layouts, MANO and SMPL+H, the built-in skeletons, and gestures."""
