"""Least expected costs to a goal, in a world that the agent sees in full."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mentalize.arrays import Bools, Floats, Ints
from mentalize.numerics import bare_kernel, kernel
from mentalize.planning.tables import Transitions
from mentalize.planning.value_iteration import settle

FATAL = -1e200
"""The advantage of giving up the goal for good. It is finite, since −∞ marks a closed action."""


class Aim(NamedTuple):
    """What one hypothesis says that the agent is after. To stay where it has arrived is free."""

    cost: Floats  # [state × action], from 0 up
    ends: Ints  # the states in which it may stop
    regret: Floats  # [end]: what stopping there costs


@dataclass(frozen=True, eq=False)
class Route:
    aim: Aim
    cost_to_go: Floats  # [state]; with no discount, ∞ where arriving cannot be made sure
    reachable: Bools  # [state]: whether arriving is possible at all
    converged: bool

    def stops_at(self, state: int) -> bool:
        """Whether the agent has arrived, and no item is worth going on for."""
        return bool((self.aim.regret[self.aim.ends == state] <= self.cost_to_go[state]).any())


class RoutePlanner:
    """`stay` is the number of the action that waits, or −1 if the world has none."""

    def __init__(self, transitions: Transitions, discount: float, stay: int) -> None:
        self.transitions, self.discount, self._stay = transitions, float(discount), stay
        edges = _inward_edges(transitions)
        self._inward, self._branches = edges[:4], edges[4]

    def plan(self, aim: Aim) -> Route:
        """Dijkstra's algorithm is exact if no action has two ways to go, and nothing is discounted.

        Otherwise it gives the order for value iteration, which then needs few sweeps.
        """
        table, discount = self.transitions, self.discount
        values = _shortest(*self._inward, aim.cost, aim.ends, aim.regret)
        reachable = values < np.inf
        if discount == 1 and not self._branches:
            return Route(aim, values, reachable, True)
        cost = aim.cost
        while discount == 1:  # rule out actions that risk the goal, until none is left
            risks = np.append(0, np.cumsum(values[table.target] == np.inf))[table.first]
            safe = np.where(np.diff(risks) > 0, np.inf, cost)
            if np.array_equal(safe, cost):
                break
            cost, values = safe, _shortest(*self._inward, safe, aim.ends, aim.regret)
        order = np.argsort(values, kind="stable")
        order = order[~np.isin(order, aim.ends) & ((values[order] < np.inf) | (discount < 1))]
        if discount < 1:  # a dead end, with no action, is as bad as paying for ever
            values[order] = cost.max() / (1 - discount)
        return Route(aim, values, reachable, settle(table, cost, discount, order, values))

    def advantages(self, routes: list[Route], states: Ints) -> Floats:
        """Q − max Q as [state, action, route]. Once the goal is lost, all actions are alike."""
        out = np.empty((len(states), self.transitions.n_actions, len(routes)))
        for index, route in enumerate(routes):
            is_end = np.zeros(len(route.cost_to_go), dtype=bool)
            is_end[route.aim.ends] = True
            plan = route.aim.cost, self.discount, route.cost_to_go, is_end, self._stay
            _fill_advantages(self.transitions, *plan, states, out, index)
        return out


@kernel
def _inward_edges(table: Transitions) -> tuple[Ints, Ints, Ints, Floats, bool]:
    """By target: each edge's source and row, and how many tries its action takes to move at all.

    Last comes whether any action can lead to two other states.
    """
    n_states = (len(table.first) - 1) // table.n_actions
    first = np.zeros(n_states + 2, dtype=np.int64)
    for target in table.target:
        first[target + 2] += 1
    for state in range(n_states):
        first[state + 2] += first[state + 1]
    source = np.empty(len(table.target), dtype=np.int64)
    rows, tries = np.empty(len(source), dtype=np.int32), np.empty(len(source))
    branches = False
    for state in range(n_states):
        for row in range(state * table.n_actions, (state + 1) * table.n_actions):
            leaves, ways = 0.0, 0
            for entry in range(table.first[row], table.first[row + 1]):
                if table.target[entry] != state:
                    leaves, ways = leaves + table.probability[entry], ways + 1
            branches |= ways > 1
            for entry in range(table.first[row], table.first[row + 1]):
                edge = first[table.target[entry] + 1]
                first[table.target[entry] + 1] += 1
                source[edge], rows[edge], tries[edge] = state, row, 1 / leaves
    return first, source, rows, tries, branches


@kernel
def _shortest(
    first: Ints, source: Ints, rows: Ints, tries: Floats, cost: Floats, ends: Ints, regret: Floats
) -> Floats:
    """Dijkstra's algorithm from the ends, as though each action went the best way that it can."""
    values = np.empty(len(first) - 2)
    for state in range(len(values)):
        values[state] = np.inf
    room = len(source) + len(ends) + 1
    keys, items, size = np.empty(room), np.empty(room, dtype=np.int64), 0
    for index in range(len(ends)):
        values[ends[index]] = regret[index]
        size += 1
        _push(keys, items, size, regret[index], ends[index])
    while size:
        value, state = keys[1], items[1]
        _pop(keys, items, size)
        size -= 1
        if value > values[state]:
            continue
        for edge in range(first[state], first[state + 1]):
            if values[source[edge]] > value:
                through = value + cost[rows[edge]] * tries[edge]
                if through < values[source[edge]]:
                    values[source[edge]] = through
                    size += 1
                    _push(keys, items, size, through, source[edge])
    return values


@bare_kernel
def _push(keys: Floats, items: Ints, slot: int, key: float, item: int) -> None:
    """A binary heap, numbered from 1, whose last place is `slot`."""
    while slot > 1 and keys[slot >> 1] > key:
        keys[slot], items[slot] = keys[slot >> 1], items[slot >> 1]
        slot >>= 1
    keys[slot], items[slot] = key, item


@bare_kernel
def _pop(keys: Floats, items: Ints, size: int) -> None:
    key, item, slot = keys[size], items[size], 1
    while 2 * slot < size:
        child = 2 * slot + (keys[2 * slot + 1] < keys[2 * slot])
        if keys[child] >= key:
            break
        keys[slot], items[slot], slot = keys[child], items[child], child
    keys[slot], items[slot] = key, item


@bare_kernel
def _fill_advantages(
    table: Transitions,
    cost: Floats,
    discount: float,
    values: Floats,
    is_end: Bools,
    stay: int,
    states: Ints,
    out: Floats,
    column: int,
) -> None:
    for index, state in enumerate(states):
        best = FATAL
        for action in range(table.n_actions):
            row = state * table.n_actions + action
            begin, end = table.first[row], table.first[row + 1]
            q = 0.0 if is_end[state] and action == stay else -cost[row]
            for entry in range(begin, end):
                q -= discount * table.probability[entry] * values[table.target[entry]]
            out[index, action, column] = max(q, FATAL) if begin < end else -np.inf
            best = max(best, out[index, action, column])
        for action in range(table.n_actions):
            out[index, action, column] -= best
