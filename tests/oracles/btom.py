"""Bayesian Theory of Mind by brute force, with nothing from the product.

Beliefs are updated by Bayes' rule, values come from plain value iteration, and the observer lists
every hidden history. A scenario is the dictionary that its file would hold.
"""

from collections import defaultdict
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from tests.oracles.sight import visible_share

MOVES = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
ACTIONS = [*MOVES, "stay", "eat"]
DEFAULTS = {
    **{"rationality": 2.5, "discount": 0.99, "move_cost": 1, "stay_cost": 0},
    **{"slip": 0, "miss": 0, "lapse": 0, "belief_resolution": 6, "doubt": 0.075},
    "rewards": range(-20, 101, 20),
}


class History(NamedTuple):
    weight: float
    world: int
    initial: tuple
    desire: int
    states: tuple  # (cell, belief) at each step; the cell is None after the meal


class BruteForce:
    def __init__(self, scenario):
        self.rows = tuple(scenario["map"])
        self.names = list(scenario["worlds"])
        self.worlds = list(scenario["worlds"].values())
        self.model = scenario.get("model", "btom")
        self.p = DEFAULTS | scenario.get("parameters", {})
        if self.model == "nocost":
            self.p |= {"move_cost": 0, "stay_cost": 0, "discount": 1}
        self.floor = {
            (x, y): symbol
            for y, row in enumerate(self.rows)
            for x, symbol in enumerate(row)
            if symbol != "#"
        }
        self.spots = {name: cell for cell, name in self.floor.items() if name != "."}
        self.objects = list(dict.fromkeys(o for world in self.worlds for o in world.values()))
        self.rewards = np.array(list(product(self.p["rewards"], repeat=len(self.objects))), float)
        self.look, self.policy = cache(self.look), cache(self.policy)

    def initial_beliefs(self, world):
        n, steps, doubt = len(self.worlds), self.p["belief_resolution"], self.p["doubt"]
        if self.model == "truebel":
            return [tuple(float(w == world) for w in range(n))]
        points = [c for c in product(range(steps + 1), repeat=n) if sum(c) == steps]
        return [tuple((1 - doubt) * k / steps + doubt / n for k in c) for c in points]

    def update(self, belief, fits):
        if self.model == "noobs":
            return belief
        weights = np.array(belief) * fits
        return tuple(np.round(weights / weights.sum(), 13).tolist())

    def look(self, cell, belief, world):
        outcomes = defaultdict(float)
        for noticed in product([False, True], repeat=len(self.spots)):
            chance, fits = 1.0, np.ones(len(self.worlds))
            for seen, (spot, where) in zip(noticed, self.spots.items(), strict=True):
                p = (1 - self.p["miss"]) * round(visible_share(self.rows, cell, where), 12)
                chance *= p if seen else 1 - p
                if seen:
                    fits *= [w.get(spot) == self.worlds[world].get(spot) for w in self.worlds]
            if chance > 0:
                outcomes[self.update(belief, fits)] += chance
        return outcomes

    def step(self, cell, belief, action, world):
        """Yields (probability, next cell, next belief, the object eaten)."""
        ends = [(1.0, cell)]
        if action == "eat":
            if meal := self.worlds[world].get(self.floor[cell]):
                yield 1.0, None, belief, meal
                return
            belief = self.update(belief, [self.floor[cell] not in w for w in self.worlds])
        elif action in MOVES:
            there = (cell[0] + MOVES[action][0], cell[1] + MOVES[action][1])
            there = there if there in self.floor else cell
            ends = [(1 - self.p["slip"], there), (self.p["slip"], cell)]
        for moved, end in ends:
            for after, looked in self.look(end, belief, world).items():
                if moved > 0:
                    yield moved * looked, end, after, None

    def policy(self, initial):
        """P(action) by (cell, belief), as [action, desire]."""
        states = [(cell, initial) for cell in self.floor]
        number = {state: n for n, state in enumerate(states)}
        moves, meals = [], []
        for n, (cell, belief) in enumerate(states):
            for (a, action), (world, degree) in product(enumerate(ACTIONS), enumerate(belief)):
                for p, end, after, meal in self.step(cell, belief, action, world) if degree else ():
                    if meal:
                        meals.append((n, a, self.objects.index(meal), degree * p))
                        continue
                    if (end, after) not in number:
                        number[end, after] = len(states)
                        states.append((end, after))
                    moves.append((n, a, number[end, after], degree * p))
        transition = np.zeros((len(states), 6, len(states)))
        gain = np.zeros((len(states), 6, len(self.rewards)))
        for n, a, m, p in moves:
            transition[n, a, m] += p
        for n, a, meal, p in meals:
            gain[n, a] += p * self.rewards[:, meal]
        for a, action in enumerate(ACTIONS):
            gain[:, a] -= self.p["stay_cost" if action == "stay" else "move_cost"]
        values, change = np.zeros((len(states), len(self.rewards))), 1
        while change > 1e-12:
            q = gain + self.p["discount"] * transition @ values
            values, change = q.max(axis=1), np.abs(q.max(axis=1) - values).max()
        soft = np.exp(self.p["rationality"] * (q - values[:, None]))
        chances = (1 - self.p["lapse"]) * soft / soft.sum(axis=1, keepdims=True)
        return dict(zip(states, chances + self.p["lapse"] / 6, strict=True))

    def histories(self, world, path, finished):
        """Every history that fits, with its joint probability. `world` None is any, evenly."""
        seen = [tuple(cell) if cell else "unseen" for cell in path[1:]] + [None] * finished
        worlds = range(len(self.worlds)) if world is None else [self.names.index(world)]
        found, start = [], tuple(path[0])
        for w in worlds:
            initials = self.initial_beliefs(w)
            prior = np.ones(len(self.rewards)) / (len(self.rewards) * len(initials) * len(worlds))
            for initial in initials:
                policy = self.policy(initial)
                alive = {((start, b),): prior * p for b, p in self.look(start, initial, w).items()}
                for cell in seen:
                    before, alive = alive, defaultdict(float)
                    for (states, weight), (a, action) in product(
                        before.items(), enumerate(ACTIONS)
                    ):
                        for p, end, belief, _ in self.step(*states[-1], action, w):
                            if end == cell or (cell == "unseen" and end):
                                alive[*states, (end, belief)] += weight * p * policy[states[-1]][a]
                for states, weights in alive.items():
                    found += [History(p, w, initial, d, states) for d, p in enumerate(weights)]
        return found


def mean(histories, quantity):
    return np.average([quantity(h) for h in histories], 0, [h.weight for h in histories])


def random_scenario(seed, n_spots, **settings):
    """A small map with spots that hide behind walls, and a random walk on it."""
    random = np.random.default_rng(seed)
    cells = [(x, y) for y in range(3) for x in range(4)]
    symbols = dict(zip(random.permutation(12), "##" + "abc"[:n_spots], strict=False))
    rows = ["".join(symbols.get(4 * y + x, ".") for x in range(4)) for y in range(3)]
    worlds = {"one": {"a": "tea", "b": "pie"}, "two": {"a": "pie"}, "three": {"b": "tea"}}
    if n_spots == 3:
        worlds["two"]["c"], worlds["four"] = "tea", {"b": "tea", "c": "pie"}
    floor = [(x, y) for x, y in cells if rows[y][x] != "#"]
    path = [floor[random.integers(len(floor))]]
    for _ in range(4):
        near = [c for c in floor if abs(c[0] - path[-1][0]) + abs(c[1] - path[-1][1]) <= 1]
        path.append(near[random.integers(len(near))])
    world = str(random.choice(list(worlds)))
    parameters = {"rewards": [-3, 9], "belief_resolution": 2, "discount": 0.9, "rationality": 1.3}
    return {
        "map": rows,
        "worlds": worlds,
        "world": world,
        "path": path,
        "finished": rows[path[-1][1]][path[-1][0]] in worlds[world],
        "model": settings.pop("model", "btom"),
        "parameters": parameters | settings,
    }
