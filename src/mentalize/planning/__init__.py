"""Sparse tables, and planners that solve them for many hypotheses at once."""
