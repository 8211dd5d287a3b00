"""What the agent of a belief-and-desire model can do, and what really comes of it."""

import numpy as np

from mentalize.arrays import Bools, Floats, Ints, offsets
from mentalize.limits import count, require_memory
from mentalize.observers.trellis import ENDED, Dynamics, Trellis, exactly, unroll
from mentalize.planning.choice import advantages
from mentalize.planning.search import SearchPlan
from mentalize.planning.tables import Transitions, side_by_side
from mentalize.worlds.spots import ACTIONS, SpotWorld


class Stage:
    """The paper's agent, which chooses every step by its value.

    Where several worlds may be true, the i-th has its own states, from i × `n_states` on.
    """

    def __init__(self, world: SpotWorld) -> None:
        self.world = world
        self.n_choices, self.n_states = len(ACTIONS), world.n_states
        self._dynamics: dict[tuple[int, ...], Dynamics] = {}

    def start(self, true_worlds: tuple[int, ...], place: int) -> tuple[Ints, Floats]:
        """The states in which an episode may start, and their probabilities in each true world."""
        looks = [self.world.first_look(true, place) for true in true_worlds]
        states = [own + index * self.n_states for index, (own, _) in enumerate(looks)]
        return np.concatenate(states), np.concatenate([chance for _, chance in looks])

    def dynamics(self, true_worlds: tuple[int, ...]) -> Dynamics:
        if true_worlds not in self._dynamics:
            n_states, copies = (
                self.n_states * len(true_worlds),
                self.n_states // self.world.n_states,
            )
            outcomes = [copies * self.world.count_outcomes(true) for true in true_worlds]
            require_memory(
                (16 + 24 * self.n_choices) * n_states + 100 * sum(outcomes) + 500 * max(outcomes),
                f"the {count(n_states)} states of position and knowledge",
                "Use fewer worlds or a smaller map, or say which `world` is true",
            )
            transitions = side_by_side([self._transitions(true) for true in true_worlds])
            _, position = self.world.split(np.arange(n_states))
            shows = np.where(position == self.world.eaten, ENDED, position)
            self._dynamics[true_worlds] = Dynamics(transitions, shows)
        return self._dynamics[true_worlds]

    def trellis(self, true_worlds: tuple[int, ...], seen: Ints) -> Trellis:
        """For places that were `seen`, the first included. It has a path for each world."""
        start, chance = self.start(true_worlds, seen[0])
        trellis = unroll(self.dynamics(true_worlds), start, chance, exactly(seen[1:]))
        if len(true_worlds) == 1:
            return trellis
        return trellis._replace(first_start=offsets(np.bincount(start // self.n_states)))

    def advantages(self, plan: SearchPlan, states: Ints, beliefs: slice) -> tuple[Ints, Floats]:
        """The row for each [initial belief, state], and Q − max Q as [row, choice, desire]."""
        known, place = self.world.split(states)
        pairs = plan.held_of[known, beliefs].T * self.world.eaten + place
        distinct, rows = np.unique(pairs, return_inverse=True)
        q = plan.action_values(*np.divmod(distinct, self.world.eaten))
        return np.ascontiguousarray(rows.reshape(pairs.shape)), advantages(q)

    def is_undecided(self, states: Ints) -> Bools:
        """Where an agent has yet to form an intention. This one's values always imply one."""
        return np.zeros(len(states), dtype=bool)

    def as_actions(self, states: Ints, choices: Floats) -> Floats:
        """Weights of [state, choice] as weights of [state, action]."""
        return choices

    def _transitions(self, true_world: int) -> Transitions:
        return self.world.transitions(true_world)
