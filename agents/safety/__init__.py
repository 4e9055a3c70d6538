"""Proposals and the gate, through which every action passes on its way to a robot."""
