"""The trellis of an agent in any POMDP. A hidden state is a true state with a belief.

Beliefs are found as the steps unfold, and equal ones merge.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mentalize.arrays import Bools, Floats, Ints, offsets
from mentalize.limits import count, require_memory
from mentalize.observers.trellis import UNSEEN, ImpossibleStep, Trellis
from mentalize.planning.pomdp import Belief, Pomdp

Node = tuple[int, int]  # a true state and a belief
Edge = tuple[int, Node, int, float]  # from a node's number, to a node, by an action, with a chance


class Step(NamedTuple):
    """What the observer saw of an action and its outcome."""

    action: int
    observation: int
    states: Bools | None  # those that it may have led to


@dataclass(frozen=True, eq=False)
class Chain:
    trellis: Trellis  # whose states are the numbers of beliefs, with a path for each initial one
    true_state: Ints  # [node]
    beliefs: list[Belief]
    whole: bool  # False if hidden states were sampled


class Beliefs:
    """Numbers each distinct belief, and remembers where actions and observations take it."""

    def __init__(self, pomdp: Pomdp) -> None:
        self._pomdp, self._room = pomdp, pomdp.room()
        self.all: list[Belief] = []
        self._numbers: dict[bytes, int] = {}
        self._after: dict[tuple[int, int], dict[int, tuple[float, Belief]]] = {}
        self._updates: dict[tuple[int, int, int], int] = {}

    def number(self, belief: Belief) -> int:
        order = belief.states.argsort()
        # Comparing logs keeps a tiny probability apart from a tinier one, since either may grow.
        logs = np.log(np.maximum(belief.weights[order], 1e-300)).round(10) + 0.0
        key = belief.states[order].tobytes() + logs.tobytes()
        if self._numbers.setdefault(key, len(self.all)) == len(self.all):
            self.all.append(belief)
        return self._numbers[key]

    def update(self, belief: int, action: int, seen: int) -> int:
        """An agent that sees what it thought impossible starts afresh, from an open mind."""
        if (belief, action, seen) not in self._updates:
            if (belief, action) not in self._after:
                self._after[belief, action] = self._pomdp.after(
                    self.all[belief], action, self._room
                )
            _, after = self._after[belief, action].get(seen) or (
                0,
                self._afresh(belief, action, seen),
            )
            self._updates[belief, action, seen] = self.number(after)
        return self._updates[belief, action, seen]

    def end_step(self) -> None:
        self._after.clear()

    def _afresh(self, belief: int, action: int, seen: int) -> Belief:
        anything = Belief.of(np.ones(len(self._pomdp.states)))
        return self._pomdp.after(anything, action, self._room).get(seen, (0, self.all[belief]))[1]


def unfold(
    pomdp: Pomdp,
    truth: Pomdp,
    initial: Floats,
    start: Floats,
    steps: Sequence[Step],
    most: int,
    random: np.random.Generator,
) -> Chain:
    """For an agent in `truth` that believes in `pomdp`, with one of `initial` [belief, state].

    `start` is P(first true state). A step keeps about `most` hidden states at the most.
    """
    beliefs, first = Beliefs(pomdp), np.flatnonzero(start).tolist()
    nodes = [(state, beliefs.number(Belief.of(row))) for row in initial for state in first]
    log_start = np.log(np.tile(start[first], len(initial)))
    mass, begin, whole = np.exp(log_start), 0, True
    first_node, edges = [0, len(nodes)], list[tuple[int, int, int, float]]()
    for number, step in enumerate(steps, 1):
        found = [
            edge
            for n in range(begin, len(nodes))
            for edge in _edges(truth, beliefs, n, nodes[n], step)
        ]
        beliefs.end_step()
        if not found:
            doubt = "" if whole else ", among the states that were sampled; raise `max_states`"
            raise ImpossibleStep(number, f"the steps before this one cannot lead here{doubt}")
        reached: dict[Node, float] = {}
        for source, node, _, chance in found:
            reached[node] = reached.get(node, 0) + max(mass[source - begin] * chance, 1e-300)
        mass = np.array(list(reached.values()))
        whole &= len(mass) <= most
        kept = _chances_to_keep(mass, most)
        # Systematic sampling: each is kept with its chance, and counts for 1 / that.
        chosen = np.diff(np.floor(np.append(0, kept.cumsum()) + random.random())) > 0
        chosen |= kept == 1
        begin, place = len(nodes), {}
        for node, is_chosen, share in zip(reached, chosen, kept.tolist(), strict=True):
            if is_chosen:
                place[node] = len(nodes), share
                nodes.append(node)
        edges += [
            (s, place[n][0], a, chance / place[n][1]) for s, n, a, chance in found if n in place
        ]
        mass = (mass / kept)[chosen] / mass.sum()
        first_node.append(len(nodes))
        size = 300 * len(edges) + len(beliefs.all) * (600 + 32 * len(beliefs.all[-1].states))
        require_memory(
            size, f"the {count(len(edges))} ways to take {number} steps", "Lower `max_states`"
        )

    table = np.array(edges).reshape(-1, 4)
    sources, targets, actions = table[:, :3].T.astype(np.int64, order="C")
    true_state, held = np.array(nodes).T
    used, held = np.unique(held, return_inverse=True)
    trellis = Trellis(
        *(np.array(first_node), held, sources.searchsorted(np.arange(len(nodes) + 1))),
        *(targets, actions, np.log(table[:, 3])),
        *(offsets([len(first)] * len(initial)), np.arange(len(log_start)), log_start),
    )
    return Chain(trellis, true_state, [beliefs.all[n] for n in used], whole)


def _edges(truth: Pomdp, beliefs: Beliefs, source: int, node: Node, step: Step) -> list[Edge]:
    found = []
    for action in range(len(truth.actions)) if step.action == UNSEEN else [step.action]:
        for state, moved in _listed(*truth.transitions.outcomes(node[0], action)):
            if step.states is None or step.states[state]:
                for seen, sensed in _listed(*truth.sensing.outcomes(state, action)):
                    if step.observation in (UNSEEN, seen):
                        found.append(
                            (
                                source,
                                (state, beliefs.update(node[1], action, seen)),
                                action,
                                moved * sensed,
                            )
                        )
    return found


def _listed(outcomes: Ints, chances: Floats) -> "zip[tuple[int, float]]":
    return zip(outcomes.tolist(), chances.tolist(), strict=True)


def _chances_to_keep(mass: Floats, most: int) -> Floats:
    """In proportion to mass, but at most 1, and adding up to `most` (Fearnhead & Clifford 2003)."""
    if len(mass) <= most:
        return np.ones(len(mass))
    ordered = np.sort(mass)[::-1]
    tails = ordered[::-1].cumsum()[::-1][:most]
    return np.asarray(np.minimum(mass * ((most - np.arange(most)) / tails).max(), 1))
