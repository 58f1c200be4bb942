"""The compiled steps of one hand's frame, and their set-up."""
