"""`.plot()` and notebook display. This is the one way in which lower rooms reach `plots`."""

from importlib import import_module
from typing import Any


class Shown:
    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw on `ax`, or on a new figure, and return the Matplotlib axes.

        What has several panels takes a list of axes, or one with `panel=` to say which to draw.
        A scenario or a posterior takes `step=`, and a posterior `smoothed=True`.
        """
        return import_module("mentalize.plots.drawing").draw(self, ax, **options)

    def _repr_html_(self) -> Any:
        return import_module("mentalize.plots.notebook").html(self)
