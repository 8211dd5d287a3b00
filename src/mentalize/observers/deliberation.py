"""The `intentions` model: an agent that weighs its options only now and then.

It chooses among going to a spot to eat, going to a corner to see what is at a spot, and waiting. It
then just walks there, and chooses again when it arrives, learns something or changes its mind. So a
long walk is one piece of evidence, where for BToM it is one for every step; people seem to agree.
"""

from dataclasses import dataclass

import numpy as np

from mentalize.arrays import Bools, Floats, Ints
from mentalize.numerics import normalise
from mentalize.observers.stage import Stage
from mentalize.planning.choice import advantages
from mentalize.planning.knowledge import EMPTY
from mentalize.planning.search import SearchPlan
from mentalize.planning.tables import Transitions
from mentalize.worlds.grid import MOVES
from mentalize.worlds.spots import ACTIONS, EAT, STAY, SpotWorld
from mentalize.worlds.ways import GOOD_VIEW

_WAIT = 0
_LONGEST_WAIT = 1000  # steps that waiting is reckoned to last, where nothing is discounted


@dataclass(frozen=True)
class Deliberation:
    steadiness: float  # β of the steps towards where it has decided to go
    hesitation: float  # the chance to pause when it has a choice to make
    switch: float  # the chance to think again after any step


class DeliberateStage(Stage):
    """A state is one of the world's, in a phase: 0 is undecided, and i + 1 is bent on option i.

    The options are to wait, then to go to each spot, then each of the world's lookouts.
    """

    def __init__(self, world: SpotWorld, manner: Deliberation) -> None:
        super().__init__(world)
        self._manner, self._ways = manner, world.ways
        self.n_choices = 1 + len(self._ways.spot)
        self.n_states = world.n_states * (1 + self.n_choices)

        distance, places = self._ways.distance, np.arange(world.eaten)
        gain = np.full((self.n_choices, world.eaten, len(ACTIONS)), -np.inf)
        gain[_WAIT, :, : len(MOVES)], gain[_WAIT, :, STAY] = -2, 0
        gain[1:, :, : len(MOVES)] = distance[:, :, None] - distance[:, world.layout.successor]
        gain[1:, :, STAY] = 0
        gain[1 : 1 + len(world.spots), :, EAT][distance[: len(world.spots)] == 0] = 2
        scores = np.where(gain > -np.inf, manner.steadiness * np.maximum(gain, -2), -np.inf)
        self._steps = normalise(scores, axis=2)  # P(action) as [option, place, action]
        self._arrives = np.vstack([places >= 0, distance == 0])  # and so is undecided again
        self._arrives[1 : 1 + len(world.spots)] = False

    def advantages(self, plan: SearchPlan, states: Ints, beliefs: slice) -> tuple[Ints, Floats]:
        """The first rows are those of an agent that is bent on each option."""
        phase = self._phase(states)
        known, place = self.world.split(states[phase == 0])
        held = plan.held_of[known, beliefs].T
        triples = (held * len(plan.held_of) + known) * self.world.eaten + place
        distinct, own = np.unique(triples, return_inverse=True)
        rows = np.tile(phase - 1, (len(held), 1))
        rows[:, phase == 0] = self.n_choices + own.reshape(held.shape)
        pairs, place = np.divmod(distinct, self.world.eaten)
        q = self._option_values(plan, *np.divmod(pairs, len(plan.held_of)), place)
        bent = np.where(np.eye(self.n_choices), 0.0, -np.inf)[:, :, None].repeat(q.shape[2], axis=2)
        return rows, np.concatenate([bent, advantages(q)])

    def is_undecided(self, states: Ints) -> Bools:
        return np.asarray(self._phase(states) == 0)

    def as_actions(self, states: Ints, choices: Floats) -> Floats:
        place = np.minimum(self.world.split(states)[1], self.world.eaten - 1)
        pauses = self._manner.hesitation * self.is_undecided(states)
        actions = np.einsum("no,ona,n->na", choices, self._steps[:, place], 1 - pauses)
        actions[:, STAY] += pauses * choices.sum(axis=1)
        return np.asarray(actions)

    def known_objects(self, states: Ints) -> Ints:
        """What the agent knows to be at the end of each way, or EMPTY, as [state, way]."""
        return self._is_open(*self.world.split(states))[1]

    def _phase(self, states: Ints) -> Ints:
        return states % self.n_states // self.world.n_states

    def _is_open(self, known: Ints, places: Ints) -> tuple[Bools, Ints]:
        """Whether each [pair, way] is an option, and the object known to be there, or EMPTY."""
        world, ways = self.world, self._ways
        contents = np.where(world.knowledge.members[:, :, None], world.layout.contents, np.nan)
        low, high = (
            bound(contents, axis=1)[known][:, ways.spot] for bound in (np.nanmin, np.nanmax)
        )
        distance, in_sight = (
            ways.distance[:, places].T,
            world.sight[places][:, ways.spot] >= GOOD_VIEW,
        )
        to_eat = np.where(low < high, in_sight, low != EMPTY)
        is_spot = np.arange(len(ways.spot)) < len(world.spots)
        is_open = np.where(is_spot, to_eat, (low < high) & (distance > 0)) & (distance >= 0)
        return is_open, np.where(low < high, EMPTY, low).astype(np.int64)

    def _option_values(self, plan: SearchPlan, held: Ints, known: Ints, places: Ints) -> Floats:
        """The walk, then the meal, or else the optimal value of getting there and looking."""
        (move, stay, discount), (is_open, found) = plan.costs, self._is_open(known, places)
        q = np.full((len(held), self.n_choices, plan.rewards.shape[1]), -np.inf)
        q[:, _WAIT] = -stay / max(1 - discount, 1 / _LONGEST_WAIT)
        pair, way = np.nonzero(is_open)
        looks = found[pair, way] == EMPTY
        arrivals = (
            held[pair[looks]] * self.world.eaten + self._ways.end[way[looks], places[pair[looks]]]
        )
        distinct, which = np.unique(arrivals, return_inverse=True)
        staying = plan.action_values(*np.divmod(distinct, self.world.eaten))[:, STAY]
        prize = plan.rewards[found[pair, way]] - move
        prize[looks] = ((staying + stay) / max(discount, 1e-300))[which]
        q[pair, 1 + way] = plan.after_walking(self._ways.distance[way, places[pair]], prize)
        return q

    def _transitions(self, true_world: int) -> Transitions:
        world, manner, size = self.world, self._manner, self.world.n_states
        table = world.transitions(true_world)
        state, action = np.divmod(table.rows, len(ACTIONS))
        (known, place), (wiser, there) = world.split(state), world.split(table.target)
        ends = (wiser != known) | (action == EAT)
        is_open = np.column_stack([place >= 0, self._is_open(known, place)[0]])
        parts = []
        for option in range(self.n_choices):
            chance = table.probability * self._steps[option, place, action]
            done = ends | self._arrives[option, np.minimum(there, world.eaten - 1)]
            pause = manner.hesitation * table.probability * (action == STAY)
            released = np.where(done, 1, manner.switch)
            for phase, share, extra in [(0, 1 - manner.hesitation, pause), (option + 1, 1, 0)]:
                rows = (phase * size + state) * self.n_choices + option
                allowed = is_open[:, option] | (phase > 0)
                parts.append((rows, table.target, allowed * (share * chance * released + extra)))
                onward = (option + 1) * size + table.target
                parts.append((rows, onward, allowed * share * chance * (1 - released)))
        rows, targets, chances = map(np.concatenate, zip(*parts, strict=True))
        # Staying and bumping into walls lead to one state, and fewer edges make a faster filter.
        keys, entry = np.unique((rows * self.n_states + targets)[chances > 0], return_inverse=True)
        merged = *np.divmod(keys, self.n_states), np.bincount(entry, chances[chances > 0])
        return Transitions.from_entries(self.n_states, self.n_choices, *merged)  # type: ignore[arg-type]
