"""A hand, a table and objects in MuJoCo. Call `extra.require_physics` before you import `hand` or `world`."""
