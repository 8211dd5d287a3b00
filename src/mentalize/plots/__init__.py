"""Figures, animation, notebook display and the HTML report."""
