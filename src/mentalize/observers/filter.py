"""The forward-backward pass, in logs, for all hypotheses at once. Every model runs on it.

Hypotheses have two axes. The inner one is vectorised. Along the outer one, hypotheses that act
alike in a state share a row of the policy: for BToM these are desires and initial beliefs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.limits import count, require_memory
from mentalize.numerics import kernel, log_add
from mentalize.observers.trellis import Trellis, join
from mentalize.planning.choice import Softmax, add_log_choice

_KEEP_ALL_BELOW = 1_000_000  # messages


@dataclass(frozen=True, eq=False)
class Policy:
    """P(action | state, hypothesis), for the states that some trellises visit."""

    states: Ints  # sorted
    rows: Ints  # [outer hypothesis, position in `states`]
    softmax: Softmax

    @property
    def width(self) -> int:
        return int(self.softmax.advantage.shape[2])

    def positions(self, trellis: Trellis) -> Ints:
        """Where each node's state is in `states`. It is arbitrary once the episode is over."""
        return self.states[:-1].searchsorted(trellis.state)


def bundles(trellises: Sequence[Trellis], width: int) -> list[Trellis]:
    """The same paths in the same order, joined as far as their messages stay small."""
    groups: list[list[Trellis]] = []
    room = -1
    for trellis in trellises:
        if (size := len(trellis.state) * width) > room:
            groups.append([])
            room = _KEEP_ALL_BELOW
        groups[-1].append(trellis)
        room -= size
    return [join(group) if len(group) > 1 else group[0] for group in groups]


def log_likelihood(trellis: Trellis, policy: Policy) -> Floats:
    """log P(all that was seen | hypothesis), as [path, outer, inner]."""
    size = len(trellis.state)
    out = np.empty((len(trellis.first_start) - 1, len(policy.rows), policy.width))
    if size * policy.width > _KEEP_ALL_BELOW and len(out) == 1:
        # Only two steps are needed at a time, so the messages can go round in a ring.
        size = min(size, 2 * int(np.diff(trellis.first_node).max()))
    messages = _messages(size, policy)
    _backward(trellis, policy.positions(trellis), policy.rows, policy.softmax, messages, out)
    return out


def forward(trellis: Trellis, policy: Policy, outer: int) -> Floats:
    """log P(what was seen up to a node's step, its state | hypothesis), as [node, inner]."""
    messages = _messages(len(trellis.state), policy)
    messages[trellis.nodes(0)] = trellis.log_start[:, None]
    _forward(trellis, policy.rows[outer, policy.positions(trellis)], policy.softmax, messages)
    return messages


def backward(trellis: Trellis, policy: Policy, outer: int) -> Floats:
    """log P(what was seen after a node's step | its state, hypothesis), as [node, inner]."""
    messages = _messages(len(trellis.state), policy)
    rows, total = policy.rows[outer : outer + 1], np.empty((1, 1, policy.width))
    _backward(trellis, policy.positions(trellis), rows, policy.softmax, messages, total)
    return messages


def _messages(n_nodes: int, policy: Policy) -> Floats:
    if n_nodes * policy.width > _KEEP_ALL_BELOW:
        require_memory(
            4 * 8 * n_nodes * policy.width,  # both passes, and the weights made from them
            f"following {count(n_nodes)} states under {count(policy.width)} hypotheses",
            "Use a shorter path or fewer hypotheses",
        )
    return np.empty((n_nodes, policy.width))


@kernel
def _forward(trellis: Trellis, rows: Ints, policy: Softmax, messages: Floats) -> None:
    term = np.empty(messages.shape[1])
    reached = len(trellis.log_start)
    for node in range(len(trellis.state)):
        for edge in range(trellis.first_edge[node], trellis.first_edge[node + 1]):
            after = messages[trellis.target[edge]]
            action, chance = trellis.action[edge], trellis.log_chance[edge]
            if trellis.target[edge] == reached:  # nodes are numbered as they are first reached
                reached += 1
                add_log_choice(policy, rows[node], action, messages[node], chance, after)
            else:
                add_log_choice(policy, rows[node], action, messages[node], chance, term)
                _accumulate(after, term)


@kernel
def _backward(
    trellis: Trellis, positions: Ints, rows: Ints, policy: Softmax, messages: Floats, out: Floats
) -> None:
    n_nodes, (size, width) = len(trellis.state), messages.shape
    term = np.empty(width)
    changed = np.empty(n_nodes, dtype=np.bool_)
    for outer in range(len(rows)):
        for node in range(n_nodes - 1, -1, -1):
            begin, end = trellis.first_edge[node], trellis.first_edge[node + 1]
            row = rows[outer, positions[node]]
            # Where this hypothesis acts as the last one did from here on, its message stands.
            changed[node] = outer == 0 or size < n_nodes
            for edge in range(begin, end):
                changed[node] |= changed[trellis.target[edge]]
                changed[node] |= row != rows[outer - 1, positions[node]]
            if not changed[node]:
                continue
            message = messages[node % size]
            if begin == end:
                for h in range(width):
                    message[h] = 0.0 if node >= trellis.first_node[-2] else -np.inf
            for edge in range(begin, end):
                after = messages[trellis.target[edge] % size]
                action, chance = trellis.action[edge], trellis.log_chance[edge]
                add_log_choice(
                    policy, row, action, after, chance, term if edge > begin else message
                )
                if edge > begin:
                    _accumulate(message, term)
        for path in range(len(out)):
            total, begin = out[path, outer], trellis.first_start[path]
            for entry in range(begin, trellis.first_start[path + 1]):
                into, message = term if entry > begin else total, messages[trellis.start[entry]]
                for h in range(width):
                    into[h] = message[h] + trellis.log_start[entry]
                if entry > begin:
                    _accumulate(total, term)


@kernel
def _accumulate(total: Floats, term: Floats) -> None:
    for h in range(len(total)):
        total[h] = log_add(total[h], term[h])
