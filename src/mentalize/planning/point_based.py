"""A point-based POMDP planner that keeps a lower and an upper bound, and may stop at any time."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.deadline import Deadline
from mentalize.errors import InputError, inside
from mentalize.limits import memory_budget
from mentalize.planning import bounds
from mentalize.planning.bounds import LOWER_WORK, UPPER_WORK, VECTORS
from mentalize.planning.pomdp import Belief, Pomdp
from mentalize.planning.tables import Transitions, select
from mentalize.planning.value_iteration import settle
from mentalize.probabilities import as_weights, check_rows

_MAX_VECTORS, _MAX_POINTS = 20_000, 200_000


def require_discount(discount: float) -> None:
    if discount >= 1:
        raise InputError("planning with no horizon needs a discount below 1", "discount")


def best_values(
    table: Transitions, reward: Floats, discount: float, hopeful: bool, deadline: Deadline
) -> tuple[Floats, bool]:
    """An MDP's values, and whether they converged. If not, they err high just if `hopeful`."""
    cost = (reward.max() - reward).ravel()
    values = np.full(len(reward), 0.0 if hopeful else cost.max() / (1 - discount))
    converged = settle(table, cost, discount, np.arange(len(reward))[::-1].copy(), values, deadline)
    return reward.max() / (1 - discount) - values, converged


class PointBased:
    """Bounds for one reward table, which `improve` tightens around any belief."""

    def __init__(self, pomdp: Pomdp, reward: Floats, discount: float, deadline: Deadline) -> None:
        require_discount(discount)
        moves, (n_states, n_actions) = pomdp.transitions, reward.shape
        informed = reward + discount * moves.expect(
            best_values(moves, reward, discount, True, deadline)[0]
        )
        share = min(memory_budget(), 10**9) // 4
        room = n_actions + min(_MAX_VECTORS, max(share // (8 * n_states), 4 * bounds.MAX_DEPTH))
        vectors = np.empty((n_states, room))
        for action in range(n_actions):  # the policies that always do one thing
            always = select(moves, action), reward[:, action : action + 1], discount
            vectors[:, action] = best_values(*always, False, deadline)[0]
        self._model = bounds.Model(moves, pomdp.sensing, np.ascontiguousarray(reward), discount)
        self._bounds = bounds.Bounds(
            vectors,
            action=np.arange(room),
            used=np.zeros(room, dtype=np.int64),
            scores=np.empty(room),
            informed=informed,
            corner=informed.max(axis=1),
            first=np.zeros(_MAX_POINTS + 1, dtype=np.int64),
            states=np.empty(share // 16, dtype=np.int64),
            weights=np.empty(share // 16),
            drop=np.empty(_MAX_POINTS),
            dense=np.zeros(n_states),
            counts=np.array([n_actions, 0, 0, 0]),
        )
        self._room, self._chosen = pomdp.room(), np.zeros(len(pomdp.observations), dtype=np.int64)
        self._random, self._prune_at = np.random.default_rng(0), 300
        self._work = [0, 0, 0]  # of sampled trials, of guided ones, and at the corners
        self._corners = itertools.cycle(np.array_split(np.arange(n_states), 1 + n_states // 100))

    def value(self, belief: Belief) -> tuple[float, float]:
        return bounds.lower(self._bounds, *belief)[0], bounds.upper(self._bounds, *belief)[0]

    def action_value(self, belief: Belief, action: int) -> tuple[float, float]:
        low, high = (
            bounds.action_value(
                self._model, self._bounds, *belief, action, side, self._room, self._chosen
            )
            for side in (False, True)
        )
        return low, high

    def improve(self, belief: Belief, gap: float, action: int = -1) -> None:
        """One trial from a belief whose bounds are `gap` apart. The two kinds share the work."""
        counts, discount = self._bounds.counts, self._model.discount
        while 3 * self._work[2] < self._work[1]:
            counts[UPPER_WORK] = 0
            bounds.lower_corners(self._model, self._bounds, next(self._corners), self._room)
            self._work[2] += int(counts[UPPER_WORK]) + 50_000
        guided = self._work[1] <= self._work[0]
        depth = bounds.MAX_DEPTH if guided else min(1 + int(2.5 / (1 - discount)), bounds.MAX_DEPTH)
        luck, target = self._random.random((depth, 3)), 0.5 * gap * guided
        counts[LOWER_WORK] = counts[UPPER_WORK] = 0
        root = belief.states, belief.weights
        bounds.trial(self._model, self._bounds, root, action, target, luck, self._room)
        self._work[guided] += int(counts[LOWER_WORK] + counts[UPPER_WORK]) + 20_000
        if counts[VECTORS] >= min(self._prune_at, len(self._bounds.action) - bounds.MAX_DEPTH - 1):
            self.value(belief)
            self._prune()

    def policy(self) -> tuple[Floats, Ints]:
        """The α-vectors as [state, vector], and the action of each."""
        n = self._bounds.counts[VECTORS]
        return self._bounds.vectors[:, :n].copy(), self._bounds.action[:n].copy()

    def _prune(self) -> None:
        own = self._bounds
        kept = np.flatnonzero(own.used[: own.counts[VECTORS]])
        own.vectors[:, : len(kept)], own.action[: len(kept)] = (
            own.vectors[:, kept],
            own.action[kept],
        )
        own.used[:], own.counts[VECTORS] = 0, len(kept)
        self._prune_at = 300 + int(1.1 * len(kept))


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """Bounds on the optimal value at the start belief, and a policy that attains the lower."""

    pomdp: Pomdp
    lower: float
    upper: float
    converged: bool
    seconds: float
    _vectors: Floats
    _actions: Ints

    def action(self, belief: Any = None) -> str:
        """What the policy does with a belief over the states; by default, at the start."""
        with inside("belief"):
            weights = as_weights(
                self.pomdp.start if belief is None else belief, self.pomdp.start.shape
            )
            check_rows(weights, [])
        states, held = Belief.of(weights)
        return self.pomdp.actions[int(self._actions[(held @ self._vectors[states]).argmax()])]

    def to_dict(self) -> dict[str, Any]:
        keys = ("lower", "upper", "converged", "seconds")
        return {key: getattr(self, key) for key in keys} | {"action": self.action()}

    def __repr__(self) -> str:
        return f"Plan({self.to_dict()})"


def plan(pomdp: Pomdp, *, time_limit: float | None = 10, precision: float = 1e-3) -> Plan:
    """Plan until the bounds are within `precision`, or for `time_limit` seconds."""
    if not precision > 0:
        raise InputError(f"should be above 0; found {precision}", "precision")
    deadline, start = Deadline(time_limit), Belief.of(pomdp.start)
    planner = PointBased(pomdp, pomdp.reward, pomdp.discount, deadline)
    low, high = planner.value(start)
    while high - low > precision and not deadline.passed:
        planner.improve(start, high - low)
        low, high = planner.value(start)
    converged = high - low <= precision
    return Plan(pomdp, low, max(high, low), converged, deadline.elapsed, *planner.policy())
