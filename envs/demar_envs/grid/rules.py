"""One step of the grid tasks, compiled. `layouts.Layout` describes the maps and the state."""

from demar_core.arrays import Array
from demar_core.compiled import compiled

AGENTS = 2
ACTIONS = 4
UP, DOWN, LEFT, RIGHT = range(ACTIONS)
_DOORS = _BOX_X = 2 * AGENTS
_BOX_Y = _BOX_X + 1


@compiled()
def step_slots(
    state: Array,
    actions: Array,
    locks: Array,
    switches: Array,
    goal: Array,
    has_box: bool,
    out_of_time: bool,
    reward: Array,
    terminated: Array,
    truncated: Array,
) -> None:
    """Apply actions [E, 2] to the states [E, S] still playing and fill in their results [E]."""
    for slot in range(len(state)):
        if terminated[slot] or truncated[slot]:
            continue
        if has_box:
            solved = _step_with_box(state[slot], actions[slot], goal)
        else:
            solved = _step_with_doors(state[slot], actions[slot], locks, switches, goal)
        reward[slot] = solved
        terminated[slot] = solved
        truncated[slot] = out_of_time and not solved


@compiled()
def _step_with_doors(state: Array, actions: Array, locks: Array, switches: Array, goal: Array) -> bool:
    """Agents move against the doors as the last step left them. Returns whether the task is solved."""
    has_doors = len(state) > _DOORS
    open_doors = state[_DOORS] if has_doors else 0
    for agent in range(AGENTS):
        x, y = _target(state, agent, actions[agent], len(goal))
        if locks[x, y] & ~open_doors == 0:
            state[2 * agent], state[2 * agent + 1] = x, y
    x0, y0, x1, y1 = state[0], state[1], state[2], state[3]
    if has_doors:
        state[_DOORS] = max(switches[x0, y0], switches[x1, y1])
    return goal[x0, y0] and goal[x1, y1]


@compiled()
def _step_with_box(state: Array, actions: Array, goal: Array) -> bool:
    """The box moves first, so its pushers follow it. Returns whether the task is solved."""
    targets = _target(state, 0, actions[0], len(goal)), _target(state, 1, actions[1], len(goal))
    if actions[0] == actions[1] and _in_box(state, targets[0]) and _in_box(state, targets[1]):
        dx, dy = _direction(actions[0])
        state[_BOX_X] += dx
        state[_BOX_Y] += dy
    for agent in range(AGENTS):
        if not _in_box(state, targets[agent]):
            state[2 * agent], state[2 * agent + 1] = targets[agent]
    return goal[state[_BOX_X], state[_BOX_Y]]


@compiled()
def _direction(action: int) -> tuple[int, int]:
    return int(action == RIGHT) - int(action == LEFT), int(action == DOWN) - int(action == UP)


@compiled()
def _target(state: Array, agent: int, action: int, size: int) -> tuple[int, int]:
    """The cell that an agent tries to enter: its own if the move leaves the grid."""
    dx, dy = _direction(action)
    return min(max(state[2 * agent] + dx, 0), size - 1), min(max(state[2 * agent + 1] + dy, 0), size - 1)


@compiled()
def _in_box(state: Array, cell: tuple[int, int]) -> bool:
    return abs(cell[0] - state[_BOX_X]) <= 1 and abs(cell[1] - state[_BOX_Y]) <= 1
