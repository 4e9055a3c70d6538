"""Arms that share a bench, simulated in MuJoCo. Only `physics` and `planning` need the `mujoco` extra."""
