"""Every sequence of hidden states that fits what was seen, laid out step by step.

This depends on no hypothesis, so it is worked out once and the filter reuses it for all of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mentalize.arrays import Floats, Ints, offsets
from mentalize.errors import InputError
from mentalize.limits import count, memory_budget, require_memory
from mentalize.numerics import bare_kernel, kernel
from mentalize.planning.tables import Transitions

UNSEEN = -1
"""A step that was not observed, except that the episode went on."""

ENDED = -2
"""What the observer sees of a state in which the episode is over."""

_BYTES_PER_EDGE = 50


class Dynamics(NamedTuple):
    """What really happens, and what the observer sees of each state."""

    transitions: Transitions
    shows: Ints  # [state]


class Sightings(NamedTuple):
    """For each step, what the state may have shown, with log P(the sighting | that).

    A step's entries are sorted. A step with none is `UNSEEN`.
    """

    first: Ints  # [step + 1]
    shown: Ints
    log_chance: Floats
    action: Ints  # [step]: the action that led there, or UNSEEN


def exactly(seen: Ints, actions: Ints | None = None) -> Sightings:
    """Sightings with no noise."""
    shown = seen[seen != UNSEEN]
    actions = np.full(len(seen), UNSEEN) if actions is None else actions
    return Sightings(offsets(seen != UNSEEN), shown, np.zeros(len(shown)), actions)


class Trellis(NamedTuple):
    """A node is a state at a step; an edge is an action and its outcome.

    Nodes are in order of step, and edges in order of the node that they leave.
    """

    first_node: Ints  # [step + 1]
    state: Ints  # [node]
    first_edge: Ints  # [node + 1]
    target: Ints  # [edge]
    action: Ints
    log_chance: Floats
    first_start: Ints  # [path + 1]: paths are scored apart, as when trellises were joined
    start: Ints  # the nodes at which each path may start
    log_start: Floats

    @property
    def steps(self) -> Ints:
        """The step of each node."""
        return np.repeat(np.arange(len(self.first_node) - 1), np.diff(self.first_node))

    def nodes(self, step: int) -> slice:
        return slice(self.first_node[step], self.first_node[step + 1])


class ImpossibleStep(InputError):
    """No hypothesis allows what was seen at `step`."""

    def __init__(self, step: int, cause: str) -> None:
        super().__init__(cause)
        self.step = step


def unroll(dynamics: Dynamics, start: Ints, start_chance: Floats, seen: Sightings) -> Trellis:
    """The trellis from the distinct states `start`, for what was `seen` after each action."""
    trellis, steps = lay_out(dynamics, start, np.log(start_chance), seen, most_edges())
    check_steps(steps, seen)
    return trellis


def most_edges() -> int:
    return memory_budget() // _BYTES_PER_EDGE


def check_steps(steps: int, seen: Sightings) -> None:
    """Raise the error that a count from `lay_out` stands for, if any."""
    if steps < 0:
        what = f"the {count(2 * most_edges())} or so ways to take the path's steps"
        require_memory(2 * most_edges() * _BYTES_PER_EDGE, what, "Leave fewer steps unseen")
    if steps < len(seen.action):
        raise ImpossibleStep(steps + 1, "the steps before this one cannot lead here")


def join(trellises: Sequence[Trellis]) -> Trellis:
    """One trellis for several paths, lined up at their ends, with each common ending once.

    The stimuli of an experiment end in few ways, so a backward pass over this does far less work.
    """
    numbers: dict[tuple[int, int, tuple[tuple[int, int, float], ...]], int] = {}
    starts = []
    for trellis in trellises:
        _, state, first, target, action, chance, _, start, _ = (x.tolist() for x in trellis)
        steps_left = (len(trellis.first_node) - 2 - trellis.steps).tolist()
        number = [0] * len(state)
        for node in reversed(range(len(state))):
            out = range(first[node], first[node + 1])
            edges = tuple([(number[target[e]], action[e], chance[e]) for e in out])
            number[node] = numbers.setdefault((steps_left[node], state[node], edges), len(numbers))
        starts += [number[node] for node in start]
    nodes = sorted(numbers, key=lambda node: -node[0])
    renumbered = np.argsort([numbers[node] for node in nodes])
    table = np.array([edge for node in nodes for edge in node[2]]).reshape(-1, 3)
    return Trellis(
        offsets(np.bincount([node[0] for node in nodes])[::-1]),
        np.array([node[1] for node in nodes]),
        offsets(np.array([len(node[2]) for node in nodes])),
        renumbered[table[:, 0].astype(np.int64)],
        table[:, 1].astype(np.int64),
        table[:, 2].copy(),
        offsets(np.concatenate([np.diff(trellis.first_start) for trellis in trellises])),
        renumbered[starts],
        np.concatenate([trellis.log_start for trellis in trellises]),
    )


@kernel
def lay_out(
    dynamics: Dynamics, start: Ints, log_start: Floats, seen: Sightings, limit: int
) -> tuple[Trellis, int]:
    """Also returns how many steps are possible, or −1 if there are more edges than `limit`."""
    n_start, n_steps = len(start), len(seen.action)
    capacity = min(16 * (n_start + n_steps), limit)
    while True:
        trellis = Trellis(
            np.empty(n_steps + 2, dtype=np.int64),
            np.empty(n_start + capacity, dtype=np.int64),
            np.empty(n_start + capacity + 1, dtype=np.int64),
            np.empty(capacity, dtype=np.int64),
            np.empty(capacity, dtype=np.int64),
            np.empty(capacity),
            np.empty(2, dtype=np.int64),
            np.empty(n_start, dtype=np.int64),
            log_start,
        )
        # Never cleared: an entry counts only if it points at a node of this step with that state.
        node_of = np.empty(len(dynamics.shows), dtype=np.int64)
        steps, n_nodes, n_edges = _fill(trellis, dynamics, start, seen, node_of)
        if steps >= 0 or capacity == limit:
            break
        capacity = min(4 * capacity, limit)
    first_node, state, first_edge, target, action, log_chance, first_start, nodes, _ = trellis
    return Trellis(
        first_node,
        state[:n_nodes],
        first_edge[: n_nodes + 1],
        target[:n_edges],
        action[:n_edges],
        log_chance[:n_edges],
        first_start,
        nodes,
        log_start,
    ), steps


@bare_kernel
def _fill(
    trellis: Trellis, dynamics: Dynamics, start: Ints, seen: Sightings, node_of: Ints
) -> tuple[int, int, int]:
    (n_actions, first, leads_to, probability), shows = dynamics
    first_node, state = trellis.first_node, trellis.state
    n_nodes, n_edges = len(start), 0
    first_node[0] = trellis.first_start[0] = 0
    first_node[1] = trellis.first_start[1] = n_nodes
    for node in range(n_nodes):
        state[node], trellis.start[node] = start[node], node
    for step in range(len(seen.action)):
        begin, low, high = n_nodes, seen.first[step], seen.first[step + 1]
        options = seen.shown[low:high]
        for node in range(first_node[step], begin):
            trellis.first_edge[node] = n_edges
            for action in range(n_actions):
                if seen.action[step] != UNSEEN and seen.action[step] != action:
                    continue
                row = state[node] * n_actions + action
                for entry in range(first[row], first[row + 1]):
                    after = leads_to[entry]
                    match = position_of(options, shows[after])
                    if shows[after] == ENDED if low == high else match < 0:
                        continue
                    if n_edges == len(trellis.target):
                        return -1, 0, 0
                    if not (begin <= node_of[after] < n_nodes and state[node_of[after]] == after):
                        node_of[after], state[n_nodes] = n_nodes, after
                        n_nodes += 1
                    trellis.target[n_edges], trellis.action[n_edges] = node_of[after], action
                    sighting = 0.0 if low == high else seen.log_chance[low + match]
                    trellis.log_chance[n_edges] = np.log(probability[entry]) + sighting
                    n_edges += 1
        if n_nodes == begin:
            return step, 0, 0
        first_node[step + 2] = n_nodes
    for node in range(first_node[-2], n_nodes + 1):
        trellis.first_edge[node] = n_edges
    return len(seen.action), n_nodes, n_edges


@bare_kernel
def position_of(ordered: Ints, wanted: int) -> int:
    """By bisection; −1 if it isn't there."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] == wanted:
            return middle
        low, high = (middle + 1, high) if ordered[middle] < wanted else (low, middle)
    return -1
