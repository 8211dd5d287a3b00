"""Which figure each thing has."""

from importlib import import_module
from typing import Any

from mentalize.errors import InputError

# By class: the module and the function. Each module loads only what its own figures need.
_DRAWERS = {
    "OnMap": ("trials", "draw_scenario"),
    **dict.fromkeys(
        ["BeliefPosterior", "GoalPosterior", "PomdpPosterior"], ("trials", "draw_posterior")
    ),
    "Fit": ("studies", "draw_fit"),
    "Comparison": ("studies", "draw_comparison"),
    "Recovery": ("studies", "draw_recovery"),
    "BipModel": ("networks", "draw_bip"),
    "Explanation": ("networks", "draw_explanation"),
    "TractabilityReplication": ("networks", "draw_tractability"),
}


def draw(thing: object, ax: Any = None, **options: Any) -> Any:
    for kind in type(thing).__mro__:
        if kind.__name__ in _DRAWERS:
            module, name = _DRAWERS[kind.__name__]
            return getattr(import_module(f"{__package__}.{module}"), name)(thing, ax, **options)
    raise InputError("there is no figure for this kind of file")
