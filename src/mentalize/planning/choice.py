"""From action values to the probabilities of actions."""

import numpy as np

from mentalize.arrays import Floats
from mentalize.numerics import exp, kernel, log, log_add


def log_policy(q: Floats, rationality: float, lapse: float) -> Floats:
    """log P(action) = log((1 − λ) softmax(β Q) + λ / actions), as [row, action, hypothesis]."""
    out = np.empty_like(q)
    _log_softmax(q, float(rationality), float(lapse), out)
    return out


@kernel
def _log_softmax(q: Floats, rationality: float, lapse: float, out: Floats) -> None:
    n_rows, n_actions, width = q.shape
    best, total = np.empty(width), np.empty(width)
    attentive, random = np.log(1 - lapse), np.log(lapse / n_actions)
    for row in range(n_rows):
        for h in range(width):
            best[h], total[h] = -np.inf, 0.0
        for action in range(n_actions):
            for h in range(width):
                best[h] = max(best[h], q[row, action, h])
        for action in range(n_actions):
            for h in range(width):
                total[h] += exp(rationality * (q[row, action, h] - best[h]))
        for h in range(width):
            total[h] = log(total[h])
        for action in range(n_actions):
            for h in range(width):
                out[row, action, h] = rationality * (q[row, action, h] - best[h]) - total[h]
            if lapse > 0:
                for h in range(width):
                    out[row, action, h] = log_add(attentive + out[row, action, h], random)
