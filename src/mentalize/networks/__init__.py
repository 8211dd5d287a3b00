"""Discrete networks and log factors, and exact solvers for them. Nothing here knows of agents."""
