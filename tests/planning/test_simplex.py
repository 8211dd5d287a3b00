import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mentalize.planning import simplex


@given(st.integers(1, 5), st.integers(1, 7), st.integers(0, 1000))
def test_a_belief_is_a_mixture_of_its_nearest_grid_points(n_worlds, resolution, seed):
    points = simplex.grid_counts(n_worlds, resolution) / resolution
    assert len(np.unique(points, axis=0)) == simplex.grid_size(n_worlds, resolution)
    beliefs = np.vstack([np.random.default_rng(seed).dirichlet([0.5] * n_worlds, 20), points])
    corners, weights = simplex.interpolate(beliefs, resolution)
    assert (weights >= 0).all()
    assert_allclose(np.einsum("bc,bcw->bw", weights, points[corners]), beliefs, atol=1e-11)
    distance = np.abs(points[corners] - beliefs[:, None]).max(axis=2)
    assert (distance[weights > 0] < 2 / resolution).all()
