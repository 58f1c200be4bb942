"""The simulator node's topics and camera, and the driver's connection to the hand that it serves."""
