"""The forward-backward pass, in logs, for all hypotheses at once. Every model runs on it.

Hypotheses have two axes. The inner one is vectorised. Along the outer one, hypotheses that act
alike in a state share a row of the policy: for BToM these are desires and initial beliefs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mentalize.arrays import Bools, Floats, Ints
from mentalize.limits import count, require_memory
from mentalize.numerics import bare_kernel, kernel, log_add
from mentalize.observers.trellis import (
    Dynamics,
    Sightings,
    Trellis,
    check_steps,
    join,
    lay_out,
    most_edges,
    position_of,
)
from mentalize.planning.choice import Softmax, add_log_choice

_KEEP_ALL_BELOW = 1_000_000  # messages


class Redraw(NamedTuple):
    """How the inner hypothesis may change just before each action."""

    chance: float  # of being drawn again, in any state
    log_prior: Floats  # [inner]: what it is then drawn from
    fulfilled: Ints  # [row]: a hypothesis that is sure to be drawn again there, or −1
    possible: Bools  # [row, inner]: the others have likelihood 0 there


NEVER = Redraw(0.0, np.empty(0), np.empty(0, dtype=np.int64), np.empty((0, 0), dtype=bool))


@dataclass(frozen=True, eq=False)
class Policy:
    """P(action | state, hypothesis), for the states that some trellises visit."""

    states: Ints  # sorted
    rows: Ints  # [outer hypothesis, position in `states`]
    softmax: Softmax
    redraw: Redraw = NEVER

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
    if size * policy.width > _KEEP_ALL_BELOW and trellis.start.max() < trellis.first_node[1]:
        # Only two steps are needed at a time, so the messages can go round in a ring.
        size = min(size, 2 * int(np.diff(trellis.first_node).max()))
    messages = _messages(size, policy)
    where, last = policy.positions(trellis), np.zeros((1, policy.width))
    _backward(trellis, where, policy.rows, policy.softmax, policy.redraw, last, messages, out)
    return out


def forward(trellis: Trellis, policy: Policy, outer: int, log_prior: Floats) -> Floats:
    """log P(what was seen up to a node's step, its state, inner hypothesis), as [node, inner]."""
    return _run_forward(trellis, policy, outer, log_prior, len(trellis.state))


def forward_to_end(trellis: Trellis, policy: Policy, outer: int, log_prior: Floats) -> Floats:
    """The same for the last step's nodes alone, in the memory of two steps."""
    size = min(len(trellis.state), 2 * int(np.diff(trellis.first_node).max()))
    last = np.arange(trellis.first_node[-2], trellis.first_node[-1])
    return _run_forward(trellis, policy, outer, log_prior, size).take(last % size, axis=0)


def _run_forward(
    trellis: Trellis, policy: Policy, outer: int, log_prior: Floats, size: int
) -> Floats:
    messages = _messages(size, policy)
    messages[trellis.nodes(0)] = trellis.log_start[:, None] + log_prior
    rows = policy.rows[outer, policy.positions(trellis)]
    _forward(trellis, rows, policy.softmax, policy.redraw, messages)
    return messages


def backward(trellis: Trellis, policy: Policy, outer: int, last: Floats | None = None) -> Floats:
    """log P(what was seen after a node's step | its state, hypothesis), as [node, inner].

    `last` is that for the nodes of the last step, where it is not 0.
    """
    messages, where = _messages(len(trellis.state), policy), policy.positions(trellis)
    rows, total = policy.rows[outer : outer + 1], np.empty((1, 1, policy.width))
    last = np.zeros((1, policy.width)) if last is None else last
    _backward(trellis, where, rows, policy.softmax, policy.redraw, last, messages, total)
    return messages


def advance(
    dynamics: Dynamics, policy: Policy, outer: int, states: Ints, messages: Floats, seen: Sightings
) -> tuple[Ints, Floats]:
    """Carry forward messages over some steps, and keep only the last step's states and messages.

    The policy must cover every state on the way.
    """
    limit = most_edges() // (1 + policy.width // 6)
    choice = policy.states, policy.rows[outer], policy.softmax, policy.redraw
    states, messages, steps = _advance(dynamics, *choice, states, messages, seen, limit)
    check_steps(steps, seen)
    return states, messages


def before_acting(policy: Policy, rows: Ints, messages: Floats) -> Floats:
    """Forward messages, over the hypothesis behind the next action in place of the last."""
    drawn = np.empty(messages.shape)
    _redraw_each(policy.redraw, rows, messages, drawn)
    return drawn


def _messages(n_nodes: int, policy: Policy) -> Floats:
    if n_nodes * policy.width > _KEEP_ALL_BELOW:
        require_memory(
            4 * 8 * n_nodes * policy.width,  # both passes, and the weights made from them
            f"following {count(n_nodes)} states under {count(policy.width)} hypotheses",
            "Use a shorter path or fewer hypotheses",
        )
    return np.empty((n_nodes, policy.width))


@kernel
def _advance(
    dynamics: Dynamics,
    covered: Ints,
    row_of: Ints,
    policy: Softmax,
    redraw: Redraw,
    states: Ints,
    before: Floats,
    seen: Sightings,
    limit: int,
) -> tuple[Ints, Floats, int]:
    trellis, steps = lay_out(dynamics, states, np.zeros(len(states)), seen, limit)
    if steps < len(seen.action):
        return states, before, steps
    rows = np.zeros(len(trellis.state), dtype=np.int64)
    messages = np.empty((len(rows), before.shape[1]))
    last = trellis.first_node[-2]
    for node in range(last):
        rows[node] = row_of[position_of(covered, trellis.state[node])]
    for node in range(len(states)):
        for h in range(before.shape[1]):
            messages[node, h] = before[node, h]
    _forward(trellis, rows, policy, redraw, messages)
    return trellis.state[last:].copy(), messages[last:].copy(), steps


@bare_kernel
def _redraw(redraw: Redraw, row: int, message: Floats, out: Floats) -> None:
    released, kept = -np.inf, np.log1p(-redraw.chance)
    if redraw.chance > 0:
        for h in range(len(out)):
            released = log_add(released, message[h])
        released += np.log(redraw.chance)
    done = redraw.fulfilled[row]
    if done >= 0:
        released = log_add(released, message[done] + kept)
    for h in range(len(out)):
        drawn = log_add(-np.inf if h == done else message[h] + kept, released + redraw.log_prior[h])
        out[h] = drawn if redraw.possible[row, h] else -np.inf


@bare_kernel
def _redraw_each(redraw: Redraw, rows: Ints, messages: Floats, out: Floats) -> None:
    for node in range(len(rows)):
        _redraw(redraw, rows[node], messages[node], out[node])


@bare_kernel
def _redraw_backwards(redraw: Redraw, row: int, message: Floats) -> None:
    afresh = -np.inf
    for h in range(len(message)):
        message[h] = message[h] if redraw.possible[row, h] else -np.inf
        afresh = log_add(afresh, redraw.log_prior[h] + message[h])
    kept, released = np.log1p(-redraw.chance), afresh + np.log(redraw.chance)
    for h in range(len(message)):
        message[h] = afresh if h == redraw.fulfilled[row] else log_add(message[h] + kept, released)


@kernel
def _forward(
    trellis: Trellis, rows: Ints, policy: Softmax, redraw: Redraw, messages: Floats
) -> None:
    term, drawn = np.empty(messages.shape[1]), np.empty(messages.shape[1])
    reached = len(trellis.log_start)
    for node in range(trellis.first_node[-2]):
        message = messages[node % len(messages)]
        if len(redraw.log_prior):
            _redraw(redraw, rows[node], message, drawn)
            message = drawn
        for edge in range(trellis.first_edge[node], trellis.first_edge[node + 1]):
            after = messages[trellis.target[edge] % len(messages)]
            action, chance = trellis.action[edge], trellis.log_chance[edge]
            if trellis.target[edge] == reached:  # nodes are numbered as they are first reached
                reached += 1
                add_log_choice(policy, rows[node], action, message, chance, after)
            else:
                add_log_choice(policy, rows[node], action, message, chance, term)
                _accumulate(after, term)


@kernel
def _backward(
    trellis: Trellis,
    positions: Ints,
    rows: Ints,
    policy: Softmax,
    redraw: Redraw,
    last: Floats,
    messages: Floats,
    out: Floats,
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
                among_last = node - trellis.first_node[-2]
                for h in range(width):
                    message[h] = last[among_last % len(last), h] if among_last >= 0 else -np.inf
            for edge in range(begin, end):
                after = messages[trellis.target[edge] % size]
                action, chance = trellis.action[edge], trellis.log_chance[edge]
                add_log_choice(
                    policy, row, action, after, chance, term if edge > begin else message
                )
                if edge > begin:
                    _accumulate(message, term)
            if len(redraw.log_prior) and begin < end:
                _redraw_backwards(redraw, row, message)
        for path in range(len(out)):
            total, begin = out[path, outer], trellis.first_start[path]
            for entry in range(begin, trellis.first_start[path + 1]):
                into, message = term if entry > begin else total, messages[trellis.start[entry]]
                for h in range(width):
                    into[h] = message[h] + trellis.log_start[entry]
                if entry > begin:
                    _accumulate(total, term)


@bare_kernel
def _accumulate(total: Floats, term: Floats) -> None:
    for h in range(len(total)):
        total[h] = log_add(total[h], term[h])
