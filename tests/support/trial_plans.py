"""What a model might answer when it is sent to checkpoint A of the demo's lab."""


def moves(*cells):
    return "\n".join(f"move_to_cell row={row} col={col}" for row, col in cells)


SOUND = moves((0, 0), (0, 4), (3, 4), (3, 3))
THROUGH_THE_WALL = moves((3, 3))
DOUBTS = "That is a dead end. I made a mistake."
