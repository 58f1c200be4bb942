"""Programs that use hand_retarget."""
