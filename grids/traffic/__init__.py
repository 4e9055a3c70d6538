"""Plans for many robots at once, with no shared cell and no swap. Start at `grids.traffic.oneshot.planner`."""
