"""Plans one journey for each of many robots, from start to goal: `watchfloor plan --scen`."""
