"""Grids and line of sight, compiled to the tables of `planning`."""
