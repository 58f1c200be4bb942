"""The human hand: keypoint layout, a built-in skeleton, and gestures."""
