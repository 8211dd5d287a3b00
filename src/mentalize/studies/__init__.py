"""Experiments on people, and how well the models fit them."""
