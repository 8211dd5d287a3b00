"""The tiger problem in closed form, with nothing from the product.

Between openings, a belief is set by its prior and the net count of growls from the left.
"""

from functools import cache

import numpy as np

REACH = 60


def belief_after(prior, net):
    return 1 / (1 + (1 - prior) / prior * (0.15 / 0.85) ** net)


@cache
def action_values(prior, bite):
    """Q for listen, open-left and open-right, as [net count + REACH, action]."""
    left = belief_after(np.array([[prior], [0.5]]), np.arange(-REACH, REACH + 1.0))
    hears_left, values = 0.85 * left + 0.15 * (1 - left), np.zeros(left.shape)
    for _ in range(900):
        padded, afresh = np.pad(values, ((0, 0), (1, 1)), "edge"), 0.95 * values[1, REACH]
        listen = -1 + 0.95 * (hears_left * padded[:, 2:] + (1 - hears_left) * padded[:, :-2])
        doors = [tiger * bite + (1 - tiger) * 10 + afresh for tiger in (left, 1 - left)]
        values = (q := np.stack([listen, *doors], axis=2)).max(axis=2)
    return q[0]


def likelihood(prior, bite, rationality, steps, side, net=0):
    """P(steps), each an (action, observation, next side) with None for what was not seen."""
    if not steps:
        return 1.0
    weights, total = np.exp(rationality * action_values(prior, bite)[net + REACH]), 0.0
    for happened in np.ndindex(3, 2, 2):
        if all(seen in (None, real) for seen, real in zip(steps[0], happened, strict=True)):
            action, heard, after = happened
            chance, onward = 0.25, (0.5, bite, rationality, steps[1:], after)
            if action == 0:
                chance = (after == side) * (0.85 if heard == side else 0.15)
                onward = prior, bite, rationality, steps[1:], after, net + 1 - 2 * heard
            total += chance and chance * weights[action] / weights.sum() * likelihood(*onward)
    return total
