"""Shortest-path searches between two cells, written to run as plain Python or compiled, with the same result.

`marks` has one byte a cell, row by row. A direction is 0 up, 1 right, 2 down or 3 left. Both searches leave in `came`
one more than the direction of the step into each cell.
"""

from collections.abc import MutableSequence, Sequence
from heapq import heappop, heappush

FREE, BLOCKED, ONE_WAY = 0, 1, 2
"""A cell whose mark has the bit `ONE_WAY << direction` cannot be entered by a step in that direction."""
ROW_STEP = (-1, 0, 1, 0)
COL_STEP = (0, 1, 0, -1)
Ints = MutableSequence[int]


def shortest(marks: bytes, rows: int, cols: int, start: int, goal: int, came: Ints, now: Ints, later: Ints) -> bool:
    """Run A* and return whether it reached the goal.

    A step either nears the goal or adds two to the estimate, so two stacks order the search, with no heap.
    """
    goal_row, goal_col = divmod(goal, cols)
    came[start] = 1
    now[0] = (start // cols) << 16 | start % cols
    in_now, in_later = 1, 0
    while in_now:
        in_now -= 1
        row, col = now[in_now] >> 16, now[in_now] & 0xFFFF
        if row == goal_row and col == goal_col:
            return True
        first_new = in_now
        for direction in range(4):
            # The steps by arithmetic, not from their tables, so that the compiler unrolls this loop.
            down, across = (direction - 1) * (~direction & 1), (2 - direction) * (direction & 1)
            near_row, near_col = row + down, col + across
            if near_row < 0 or near_row >= rows or near_col < 0 or near_col >= cols:
                continue
            near = near_row * cols + near_col
            if 0 < came[near] <= 4 or marks[near] & (BLOCKED | ONE_WAY << direction):
                continue
            if down * (goal_row - row) + across * (goal_col - col) > 0:
                came[near] = direction + 1
                now[in_now] = near_row << 16 | near_col
                in_now += 1
            elif came[near] == 0:
                came[near] = direction + 5  # Provisional: a better way in may yet be found.
                later[in_later] = near_row << 16 | near_col
                in_later += 1
        if in_now == first_new + 2:
            ahead = came[row * cols + col] - 1
            if now[first_new] == (row + ROW_STEP[ahead]) << 16 | col + COL_STEP[ahead]:
                # Straight ahead is tried first, which keeps turns few.
                now[first_new], now[first_new + 1] = now[first_new + 1], now[first_new]
        if in_now == 0:
            for index in range(in_later):
                cell = (later[index] >> 16) * cols + (later[index] & 0xFFFF)
                if came[cell] > 4:
                    came[cell] -= 4
                    now[in_now] = later[index]
                    in_now += 1
            in_later = 0
    return False


def steps_from(marks: bytes, rows: int, cols: int, start: int, steps: Ints, queue: Ints) -> None:
    """Run a breadth-first search over the free cells. Those of `steps` that it cannot reach are left negative."""
    steps[start], queue[0] = 0, start
    done, queued = 0, 1
    while done < queued:
        cell = queue[done]
        done += 1
        for direction in range(4):
            row, col = cell // cols + ROW_STEP[direction], cell % cols + COL_STEP[direction]
            near = row * cols + col
            if 0 <= row < rows and 0 <= col < cols and marks[near] == FREE and steps[near] < 0:
                steps[near], queue[queued] = steps[cell] + 1, near
                queued += 1


def cheapest(
    marks: bytes, start: int, goal: int, came: Ints, along_row: Sequence[int], along_col: Sequence[int]
) -> bool:
    """Run Dijkstra's search, in which a step costs what `along_row` or `along_col` gives for its row or column."""
    rows, cols = len(along_row), len(along_col)
    queue = [(0, start, 0)]
    while queue:
        cost, cell, facing = heappop(queue)
        if came[cell]:
            continue
        came[cell] = facing + 1
        if cell == goal:
            return True
        row, col = divmod(cell, cols)
        for direction in range(4):
            near_row, near_col = row + ROW_STEP[direction], col + COL_STEP[direction]
            if 0 <= near_row < rows and 0 <= near_col < cols:
                near = near_row * cols + near_col
                if not came[near] and not marks[near] & (BLOCKED | ONE_WAY << direction):
                    heappush(queue, (cost + (along_row[row] if direction & 1 else along_col[col]), near, direction))
    return False


def trace(came: Ints, cols: int, start: int, goal: int, cells: Ints) -> int:
    """Write the path that a search found into the end of `cells`, and return the index at which it begins."""
    first = len(cells) - 1
    cells[first] = cell = goal
    while cell != start:
        cell -= ROW_STEP[came[cell] - 1] * cols + COL_STEP[came[cell] - 1]
        first -= 1
        cells[first] = cell
    return first
