"""Value iteration and one-step lookahead for `search`. The desire axis is always innermost."""

from typing import NamedTuple

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.numerics import kernel
from mentalize.planning.knowledge import EMPTY, Knowledge

_NEVER = -1e200  # the value of paying for ever; finite, so that 0 times it is 0
HOPELESS = -1e100
_MAX_SWEEPS = 200_000


class Layout(NamedTuple):
    """Where the agent can go, and what it would find. Every move can be undone by another."""

    successor: Ints  # [place, move], for four moves; a blocked one leads to the same place
    spot: Ints  # [place]: its spot, or EMPTY
    contents: Ints  # [world, spot]: the object there, or EMPTY
    slip: float


class Costs(NamedTuple):
    move: float  # also the cost of eating
    stay: float
    discount: float


class Nodes(NamedTuple):
    """The beliefs at which values are kept, and what each becomes when worlds are ruled out."""

    belief: Floats  # [node, world]
    known: Ints  # [node]: a set of worlds that holds all of its belief
    origin: Ints  # [node]: its column in `becomes`
    mass: Floats  # [node, set]
    becomes: Ints  # [set, origin]: a row of `corners` and `weights`
    corners: Ints  # [row, corner]: nodes
    weights: Floats  # [row, corner]


@kernel
def _add_look(
    knowledge: Knowledge,
    nodes: Nodes,
    values: Floats,
    node: int,
    known: int,
    place: int,
    scale: float,
    unsolved: int,
    out: Floats,
) -> tuple[float, float]:
    """Add to `out` the expected value after a look, times `scale`, but for node `unsolved`.

    Returns the scaled probabilities of ending at that node and of ending elsewhere.
    """
    same, elsewhere = 0.0, 0.0
    row = known * knowledge.n_views + knowledge.view_of[place]
    for outcome in range(knowledge.first[row], knowledge.first[row + 1]):
        after = knowledge.after[outcome]
        chance = scale * knowledge.chance[outcome] * nodes.mass[node, after]
        mixture = nodes.becomes[after, nodes.origin[node]]
        for corner in range(nodes.corners.shape[1]):
            weight = chance * nodes.weights[mixture, corner]
            child = nodes.corners[mixture, corner]
            if child == unsolved:
                same += weight
            elif weight > 0:
                elsewhere += weight
                for r in range(len(out)):
                    out[r] += weight * values[child, place, r]
    return same, elsewhere


@kernel
def _add_meal(
    layout: Layout,
    knowledge: Knowledge,
    costs: Costs,
    nodes: Nodes,
    rewards: Floats,
    values: Floats,
    node: int,
    place: int,
    scale: float,
    unsolved: int,
    out: Floats,
) -> float:
    """Add to `out` what eating brings, times `scale`, leaving out its cost and node `unsolved`.

    Returns 1 − discount × P(being at that node afterwards), when `scale` is 1.
    """
    known, spot = nodes.known[node], layout.spot[place]
    fed, unfed = 0.0, 0.0
    for world in range(nodes.belief.shape[1]):
        belief = nodes.belief[node, world]
        found = EMPTY if spot == EMPTY else layout.contents[world, spot]
        if found == EMPTY:
            unfed += belief
        elif belief > 0:
            fed += belief
            for r in range(len(out)):
                out[r] += scale * belief * rewards[found, r]
    if unfed == 0:
        return 1.0
    if spot != EMPTY:
        known = knowledge.emptied[known, spot]
    scale *= costs.discount * unfed / nodes.mass[node, known]
    _, elsewhere = _add_look(knowledge, nodes, values, node, known, place, scale, unsolved, out)
    return 1 - costs.discount + costs.discount * fed + elsewhere


@kernel
def _repeated(gain: float, escape: float) -> float:
    """The v that solves v = gain + (1 − escape) v: the value of repeating an action."""
    if escape > 0:
        return max(gain / escape, _NEVER)
    return 0.0 if gain == 0 else _NEVER


@kernel
def solve(
    layout: Layout,
    knowledge: Knowledge,
    costs: Costs,
    nodes: Nodes,
    rewards: Floats,
    values: Floats,
    order: Ints,
    tolerance: float,
) -> bool:
    """Fill in `values` for the nodes in `order`, and say whether all of them converged.

    Within a node, an action leads to one other place at most. Loops on a place are solved in
    closed form, which leaves a shortest-path problem that a few sweeps settle from below.
    """
    _, n_places, n_desires = values.shape
    discount, slip = costs.discount, layout.slip
    learnt = np.empty((n_places, n_desires))  # the part of a look's value that other nodes give
    arrival = np.full((n_places + 1, n_desires), _NEVER)  # before the look; the last row is a wall
    same, elsewhere = np.empty(n_places), np.empty(n_places)
    meal = np.empty(n_desires)
    stale = np.zeros(n_places + 1, dtype=np.int64)
    neighbour = np.empty((n_places, 4), dtype=np.int64)
    idle_cost = np.full(n_places, costs.stay)
    for place in range(n_places):
        for move in range(4):
            neighbour[place, move] = layout.successor[place, move]
            if neighbour[place, move] == place:  # bumping into a wall is a way to wait
                neighbour[place, move] = n_places
                idle_cost[place] = min(costs.stay, costs.move)

    converged = True
    for node in order:
        value = values[node]
        for place in range(n_places):
            for r in range(n_desires):
                learnt[place, r] = 0.0
                meal[r] = -costs.move
            same[place], elsewhere[place] = _add_look(
                knowledge, nodes, values, node, nodes.known[node], place, 1.0, node, learnt[place]
            )
            # Where a look is sure to teach something, the agent never acts with this belief.
            stale[place] = same[place] > 0
            if same[place] == 0:
                for r in range(n_desires):
                    value[place, r] = 0.0
                    arrival[place, r] = learnt[place, r]
                continue
            ends = _add_meal(
                layout, knowledge, costs, nodes, rewards, values, node, place, 1.0, node, meal
            )
            waits = 1 - discount + discount * elsewhere[place]
            cost, kept = idle_cost[place], same[place]
            for r in range(n_desires):
                waiting = _repeated(discount * learnt[place, r] - cost, waits)
                value[place, r] = max(waiting, _repeated(meal[r], ends))
                arrival[place, r] = learnt[place, r] + kept * value[place, r]

        sweeps, settled = 0, False
        while not settled and sweeps < _MAX_SWEEPS:
            settled = True
            for index in range(n_places):
                place = index if sweeps % 2 else n_places - 1 - index
                if not stale[place] or same[place] == 0:
                    continue
                stale[place] = 0
                kept = same[place]
                tries = 1 / (1 - discount * slip * kept)
                a, b, c, d = neighbour[place]
                cost, moved, slipped = costs.move, discount * (1 - slip), discount * slip
                raised = 0
                for r in range(n_desires):
                    best = max(max(arrival[a, r], arrival[b, r]), max(arrival[c, r], arrival[d, r]))
                    meal[r] = tries * (moved * best + slipped * learnt[place, r] - cost)
                    raised += meal[r] > max(value[place, r] + tolerance, HOPELESS)
                if raised:
                    for r in range(n_desires):
                        value[place, r] = max(value[place, r], meal[r])
                        arrival[place, r] = learnt[place, r] + kept * value[place, r]
                    stale[a] = stale[b] = stale[c] = stale[d] = 1
                    settled = False
            sweeps += 1
        converged &= settled
    return converged


@kernel
def look_ahead(
    layout: Layout,
    knowledge: Knowledge,
    costs: Costs,
    nodes: Nodes,
    rewards: Floats,
    values: Floats,
    corners: Ints,
    weights: Floats,
    places: Ints,
    q: Floats,
) -> None:
    """Add to `q` [pair, action, desire] the action values of mixtures of nodes at `places`."""
    stay, eat = 4, 5
    none = -len(values)  # no node; computed, since Numba would compile again for a constant
    for pair in range(len(places)):
        place, out = places[pair], q[pair]
        for corner in range(corners.shape[1]):
            node, weight = corners[pair, corner], weights[pair, corner]
            if weight == 0:
                continue
            for action in range(stay + 1):
                there = place if action == stay else layout.successor[place, action]
                scale = weight * costs.discount
                _add_look(
                    knowledge,
                    nodes,
                    values,
                    node,
                    nodes.known[node],
                    there,
                    scale,
                    none,
                    out[action],
                )
            _add_meal(
                layout,
                knowledge,
                costs,
                nodes,
                rewards,
                values,
                node,
                place,
                weight,
                none,
                out[eat],
            )
        for action in range(stay):
            for r in range(out.shape[1]):
                out[action, r] += layout.slip * (out[stay, r] - out[action, r]) - costs.move
        for r in range(out.shape[1]):
            out[stay, r] -= costs.stay
            out[eat, r] -= costs.move
