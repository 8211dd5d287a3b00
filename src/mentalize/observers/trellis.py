"""Every sequence of hidden states that fits what was seen, laid out step by step.

This depends on no hypothesis, so it is worked out once and the filter reuses it for all of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mentalize.arrays import Floats, Ints, offsets
from mentalize.errors import InputError
from mentalize.limits import count, require_memory
from mentalize.numerics import kernel
from mentalize.planning.tables import Transitions

UNSEEN = -1
"""A step that was not observed, except that the episode went on."""

ENDED = -2
"""What the observer sees of a state in which the episode is over."""


@dataclass(frozen=True, eq=False)
class Dynamics:
    """What really happens, and what the observer sees of each state."""

    transitions: Transitions
    shows: Ints  # [state]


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
    first_start: Ints  # [path + 1]; there is one path, unless trellises were joined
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


def unroll(dynamics: Dynamics, start: Ints, start_chance: Floats, seen: Ints) -> Trellis:
    """The trellis from the distinct states `start`, for what was `seen` after each action."""
    table = dynamics.transitions
    first_node = np.zeros(len(seen) + 2, dtype=np.int64)
    capacity = len(start) + 8 * len(seen)
    while True:
        require_memory(
            40 * capacity,
            f"the {count(capacity)} ways to take the path's steps",
            "Leave fewer steps unseen",
        )
        state, source, target, action = np.empty((4, capacity), dtype=np.int64)
        log_chance = np.empty(capacity)
        state[: len(start)] = start
        first_node[1] = len(start)
        edges = (source, target, action, log_chance)
        steps, n_edges = _unroll(
            table.n_actions,
            table.first,
            table.target,
            table.probability,
            dynamics.shows,
            seen,
            first_node,
            state,
            *edges,
        )
        if n_edges >= 0:
            break
        capacity *= 2
    if steps < len(seen):
        raise ImpossibleStep(steps + 1, "the steps before this one cannot lead here")
    n_nodes = first_node[-1]
    return Trellis(
        first_node,
        state[:n_nodes],
        source[:n_edges].searchsorted(np.arange(n_nodes + 1)),
        target[:n_edges],
        action[:n_edges],
        log_chance[:n_edges],
        np.array([0, len(start)]),
        np.arange(len(start)),
        np.log(start_chance),
    )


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
        offsets(np.array([len(trellis.start) for trellis in trellises])),
        renumbered[starts],
        np.concatenate([trellis.log_start for trellis in trellises]),
    )


@kernel
def _unroll(
    n_actions: int,
    first: Ints,
    leads_to: Ints,
    probability: Floats,
    shows: Ints,
    seen: Ints,
    first_node: Ints,
    state: Ints,
    source: Ints,
    target: Ints,
    action: Ints,
    log_chance: Floats,
) -> tuple[int, int]:
    """Returns how many steps are possible, and the number of edges, or -1 if they don't fit."""
    # Never cleared: an entry counts only if it points at a node of this step with that state.
    node_of = np.empty(len(shows), dtype=np.int64)
    n_nodes, n_edges = first_node[1], 0
    for step in range(len(seen)):
        begin = n_nodes
        for node in range(first_node[step], begin):
            for chosen in range(n_actions):
                row = state[node] * n_actions + chosen
                for entry in range(first[row], first[row + 1]):
                    after = leads_to[entry]
                    if (
                        shows[after] == ENDED
                        if seen[step] == UNSEEN
                        else shows[after] != seen[step]
                    ):
                        continue
                    if max(n_nodes, n_edges) == len(state):
                        return step, -1
                    if not (begin <= node_of[after] < n_nodes and state[node_of[after]] == after):
                        node_of[after], state[n_nodes] = n_nodes, after
                        n_nodes += 1
                    source[n_edges], target[n_edges] = node, node_of[after]
                    action[n_edges], log_chance[n_edges] = chosen, np.log(probability[entry])
                    n_edges += 1
        if n_nodes == begin:
            return step, n_edges
        first_node[step + 2] = n_nodes
    return len(seen), n_edges
