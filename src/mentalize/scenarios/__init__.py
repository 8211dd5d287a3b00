"""Scenarios, and the inference that joins a world, a model and a path."""
