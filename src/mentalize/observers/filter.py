"""The forward-backward pass, in logs, for all hypotheses at once. Every model runs on it.

Hypotheses have two axes. The inner one is vectorised. Along the outer one, hypotheses that act
alike in a state share a row of the policy: for BToM these are desires and initial beliefs.
"""

from dataclasses import dataclass

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.limits import count, require_memory
from mentalize.numerics import exp, kernel, log_add
from mentalize.observers.trellis import Trellis


@dataclass(frozen=True, eq=False)
class Policy:
    """log P(action | state, hypothesis), for the states that some trellises visit."""

    states: Ints  # sorted
    rows: Ints  # [outer hypothesis, position in `states`]
    log_probability: Floats  # [row, action, inner hypothesis]

    def positions(self, trellis: Trellis) -> Ints:
        """Where each node's state is in `states`. It is arbitrary once the episode is over."""
        return np.minimum(self.states.searchsorted(trellis.state), len(self.states) - 1)


def log_likelihood(trellis: Trellis, policy: Policy) -> Floats:
    """log P(all that was seen | hypothesis), as [outer, inner]."""
    out = np.empty((len(policy.rows), policy.log_probability.shape[2]))
    # Only two steps are alive at a time, so the messages go round in a ring.
    first = trellis.first_node
    ring = _messages(2 * int((first[1:] - first[:-1]).max()), policy)
    _forward(trellis, policy.positions(trellis), policy.rows, policy.log_probability, ring, out)
    return out


def forward(trellis: Trellis, policy: Policy, outer: int) -> Floats:
    """log P(what was seen up to a node's step, its state | hypothesis), as [node, inner]."""
    messages = _messages(len(trellis.state), policy)
    rows, out = policy.rows[outer : outer + 1], np.empty((1, messages.shape[1]))
    _forward(trellis, policy.positions(trellis), rows, policy.log_probability, messages, out)
    return messages


def backward(trellis: Trellis, policy: Policy, outer: int) -> Floats:
    """log P(what was seen after a node's step | its state, hypothesis), as [node, inner]."""
    messages = _messages(len(trellis.state), policy)
    messages[: trellis.first_node[-2]] = -np.inf
    messages[trellis.first_node[-2] :] = 0
    rows = policy.rows[outer, policy.positions(trellis)]
    _backward(trellis, rows, policy.log_probability, messages)
    return messages


def expected_actions(weights: Floats, log_policy: Floats, rows: Ints) -> Floats:
    """Σ over inner hypotheses of `weights` [node, inner] × P(action), as [node, action]."""
    out = np.empty((len(weights), log_policy.shape[1]))
    _fill_expected_actions(weights, log_policy, rows, out)
    return out


def _messages(n_nodes: int, policy: Policy) -> Floats:
    width = policy.log_probability.shape[2]
    require_memory(
        4 * 8 * n_nodes * width,  # both passes, and the weights made from them
        f"following {count(n_nodes)} states under {count(width)} hypotheses",
        "Use a shorter path or fewer hypotheses",
    )
    return np.empty((n_nodes, width))


@kernel
def _forward(
    trellis: Trellis, positions: Ints, rows: Ints, log_policy: Floats, messages: Floats, out: Floats
) -> None:
    size, width = messages.shape
    for outer in range(len(rows)):
        reached = len(trellis.log_start)
        for node in range(reached):
            for h in range(width):
                messages[node, h] = trellis.log_start[node]
        for edge in range(len(trellis.source)):
            source, target = trellis.source[edge], trellis.target[edge]
            before, after = messages[source % size], messages[target % size]
            choice = log_policy[rows[outer, positions[source]], trellis.action[edge]]
            chance = trellis.log_chance[edge]
            if target == reached:  # nodes are numbered as they are first reached
                reached += 1
                for h in range(width):
                    after[h] = before[h] + choice[h] + chance
            else:
                for h in range(width):
                    after[h] = log_add(after[h], before[h] + choice[h] + chance)
        total, last = out[outer], trellis.first_node[-2]
        for h in range(width):
            total[h] = messages[last % size, h]
        for node in range(last + 1, reached):
            message = messages[node % size]
            for h in range(width):
                total[h] = log_add(total[h], message[h])


@kernel
def _backward(trellis: Trellis, rows: Ints, log_policy: Floats, messages: Floats) -> None:
    for edge in range(len(trellis.source) - 1, -1, -1):
        source = trellis.source[edge]
        before, after = messages[source], messages[trellis.target[edge]]
        choice, chance = log_policy[rows[source], trellis.action[edge]], trellis.log_chance[edge]
        for h in range(len(before)):
            before[h] = log_add(before[h], after[h] + choice[h] + chance)


@kernel
def _fill_expected_actions(weights: Floats, log_policy: Floats, rows: Ints, out: Floats) -> None:
    terms = np.empty(weights.shape[1])
    for node in range(len(weights)):
        for action in range(out.shape[1]):
            choice = log_policy[rows[node], action]
            for h in range(len(terms)):
                terms[h] = weights[node, h] * exp(choice[h])
            out[node, action] = terms.sum()
