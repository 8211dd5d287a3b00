"""Joint distributions written out in full, with nothing from the product."""

from collections import defaultdict
from itertools import product

import numpy as np


def rows(random, *shape):
    """Distributions along the last axis, in small fractions: so with zeros and ties."""
    counts = random.integers(0, 3, shape).astype(float)
    counts[..., random.integers(shape[-1])] += 1
    return counts / counts.sum(axis=-1, keepdims=True)


def random_markov(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 5, random.integers(1, 8))
    variables = {f"v{i}": [f"x{n}" for n in range(size)] for i, size in enumerate(sizes)}
    factors = []
    for _ in range(random.integers(12)):
        scope = random.permutation(len(sizes))[: random.integers(4)]
        levels = [[0, 1, 1, 1], [0, 0.5, 1, 2, 2, 3, 7], random.random(50)][random.integers(3)]
        factors.append(([f"v{i}" for i in scope], random.choice(levels, tuple(sizes[scope]))))
    return variables, factors


def random_bayesian(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 4, random.integers(2, 8))
    order, tables = random.permutation(len(sizes)), {}
    for position, child in enumerate(order):
        parents = random.permutation(order[:position])[: random.integers(4)]
        tables[f"v{child}"] = (
            [f"v{p}" for p in parents],
            rows(random, *sizes[parents], sizes[child]),
        )
    return {f"v{i}": [f"x{n}" for n in range(size)] for i, size in enumerate(sizes)}, tables


def joint(variables, factors, evidence, asked):
    """Pr(values of `asked`, evidence)."""
    totals = defaultdict(float)
    for values in product(*variables.values()):
        world = dict(zip(variables, values, strict=True))
        if evidence.items() <= world.items():
            weight = 1.0
            for scope, table in factors:
                weight *= np.asarray(table)[tuple(variables[v].index(world[v]) for v in scope)]
            totals[tuple(world[name] for name in asked)] += weight
    return totals


def bip_factors(settings, steps):
    """The variables and tables of a BIP model, from the keywords that build it."""
    variables = {**settings["goals"], "S1": settings["states"]}
    factors = [(["S1"], settings["start"])]
    factors += [(["S1"] * (p.ndim - 1) + [name], p) for name, p in settings["priors"].items()]
    for t in range(1, steps + 1):
        policy, moves = (
            given[t - 1] if isinstance(given, list) else given
            for given in (settings["policy"], settings["transition"])
        )
        variables |= {f"A{t}": settings["actions"], f"S{t + 1}": settings["states"]}
        factors.append(([f"S{t}", *policy.goals, f"A{t}"], policy.table))
        factors.append(([f"S{t}", f"A{t}", f"S{t + 1}"], moves))
    return variables, factors


def assert_top(explanation, totals, top):
    """The ranking has the best values, each assignment once, and each with its own value."""
    expected = sorted((weight for weight in totals.values() if weight > 0), reverse=True)[:top]
    assignments = [tuple(values.values()) for values, _ in explanation.ranking]
    scores = np.exp([score for _, score in explanation.ranking])
    assert explanation.proven
    assert len(set(assignments)) == len(assignments)
    np.testing.assert_allclose(scores, expected, rtol=1e-8)
    np.testing.assert_allclose(scores, [totals[values] for values in assignments], rtol=1e-8)
