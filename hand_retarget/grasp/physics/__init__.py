"""Plan grasps that hold in simulation: `planner.plan_physics`."""
