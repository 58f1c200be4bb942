"""Write a profile for any hand, arm or humanoid from its geometry, and draw it."""
