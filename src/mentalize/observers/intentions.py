"""A path read as a sequence of intentions, as the 2011 paper's conclusion proposes.

Each hypothesis has an intention in each state, which its own values give. The agent is going to
eat if nothing is worth more than walking straight to an object that it knows of. Otherwise its
best actions are followed until they lead to a look that can tell it something, a meal or a halt.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from weakref import WeakKeyDictionary

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.observers.btom import BeliefAgent
from mentalize.observers.deliberation import DeliberateStage
from mentalize.planning.knowledge import EMPTY
from mentalize.planning.search import SearchPlan
from mentalize.worlds.grid import MOVES
from mentalize.worlds.spots import ACTIONS

_TIE = 1e-9

# By held belief, for as long as the plan lasts: the page reads a path again at every step.
_tables: WeakKeyDictionary[SearchPlan, dict[int, Ints]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Intention:
    """What the agent was most probably up to, in the actions after steps `first` to `last`."""

    text: str
    first: int
    last: int
    probability: float
    """Given the whole path, averaged over those steps."""


def runs(texts: Sequence[str], shares: Floats) -> list[Intention]:
    """The stretches over which one column of [step, intention] is the likeliest."""
    found, step = [], 0
    for best, group in groupby(shares.argmax(axis=1).tolist()):
        end = step + len(list(group))
        found.append(Intention(texts[best], step, end - 1, float(shares[step:end, best].mean())))
        step = end
    return found


def ongoing(intention: Intention) -> Intention:
    """In the present tense, for the end of a path that is not finished."""
    verb, space, rest = intention.text.partition(" ")
    now = {"went": "is going", "waited": "is waiting", "wandered": "is wandering"}[verb]
    return replace(intention, text=now + space + rest)


def sentence(intentions: Sequence[Intention]) -> str:
    return "; then ".join(f"{each.text} ({each.probability:.0%})" for each in intentions)


def texts(spots: Sequence[str], objects: Sequence[str]) -> list[str]:
    """The intentions, in the order in which `IntentionTable` numbers them."""
    meals = [*(f"for {name}" for name in objects), "to eat whatever is there"]
    return [
        *("waited", "wandered"),
        *(f"went to see what is at {spot}" for spot in spots),
        *(f"went to {spot} {meal}" for spot in spots for meal in meals),
    ]


class IntentionTable:
    def __init__(self, agent: BeliefAgent) -> None:
        self._agent = agent
        self._preferred: tuple[Floats, Ints, Ints] | None = None
        self._by_belief = _tables.setdefault(agent.plan, {})

    def of(self, states: Ints, belief: int, advantage: Floats, rows: Ints) -> Ints:
        """The number of the intention for each [state, desire], with this initial belief."""
        agent = self._agent
        known, place = agent.world.split(states)
        if (eaten := place == agent.world.eaten).any():  # none is read there, so any state will do
            states, place = states - eaten, place - eaten
        if isinstance(agent.stage, DeliberateStage):  # whose agent has its intention outright
            if self._preferred is None or self._preferred[0] is not advantage:
                self._preferred = (
                    advantage,
                    advantage.argmax(axis=1),
                    agent.stage.known_objects(states),
                )
            way = self._preferred[1][rows] - 1
            food = np.take_along_axis(self._preferred[2], way, axis=1)
            spot = agent.world.ways.spot[way]
            goes = np.where(way < len(agent.world.spots), self._meal(spot, food), 2 + spot)
            return np.where(way < 0, 0, goes)
        found = np.empty((len(states), len(agent.hypotheses.rewards)), dtype=np.int64)
        for worlds in np.unique(known).tolist():
            if (key := int(agent.plan.held_of[worlds, belief])) not in self._by_belief:
                self._by_belief[key] = self._everywhere(key).astype(np.int32)
            found[known == worlds] = self._by_belief[key][place[known == worlds]]
        return found

    def _meal(self, spot: Ints, food: Ints) -> Ints:
        n_spots, n_objects = len(self._agent.world.spots), len(self._agent.plan.rewards)
        return 2 + n_spots + spot * (n_objects + 1) + np.where(food == EMPTY, n_objects, food)

    def _everywhere(self, held: int) -> Ints:
        """[place, desire]."""
        world, plan = self._agent.world, self._agent.plan
        places = np.arange(world.eaten)
        contents = world.layout.contents[plan.held[held] > 0]
        is_open = (contents != contents[0]).any(axis=0)
        meal = self._meal(np.arange(len(world.spots)), np.where(is_open, EMPTY, contents[0]))
        telling = world.notice * is_open * world.learns
        sees = np.where(telling.any(axis=1), 2 + telling.argmax(axis=1), -1)

        q = plan.action_values(np.full(len(places), held), places)
        q[:, ACTIONS.index("stay")] -= _TIE  # where waiting is free, it ties with the best
        best, value = q.argmax(axis=1), q.max(axis=1)
        moves, eats = best < len(MOVES), best == ACTIONS.index("eat")
        after = np.where(
            moves, world.layout.successor[places[:, None], best * moves], places[:, None]
        )
        intention = np.where((after == places[:, None]) & (sees[after] < 0), 0, sees[after])
        here = world.layout.spot[:, None]
        intention = np.where(eats & (here != EMPTY), meal[here], intention)
        for _ in range(len(places).bit_length()):  # follow the best actions, twice as far each time
            intention = np.where(intention < 0, np.take_along_axis(intention, after, 0), intention)
            after = np.take_along_axis(after, after, 0)
        intention[intention < 0] = 1

        for spot in np.flatnonzero(~is_open & (contents[0] != EMPTY)):
            steps, prize = (
                world.ways.distance[spot],
                plan.rewards[contents[0, spot]] - plan.costs.move,
            )
            is_best = plan.after_walking(np.abs(steps), prize) >= value - _TIE * (1 + np.abs(value))
            intention[(steps >= 0)[:, None] & is_best] = meal[spot]
        return intention
