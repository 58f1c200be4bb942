"""Human hands and bodies: keypoint layouts, frame checks, MANO and SMPL+H, built-in skeletons and gestures."""
