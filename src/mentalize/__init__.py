"""Work out what an agent wants and believes from what it does."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mentalize.errors import InputError as InputError
    from mentalize.formats.scenario_file import load as load
    from mentalize.formats.scenario_file import save as save
    from mentalize.observers.belief_posterior import BeliefPosterior as BeliefPosterior
    from mentalize.scenarios.agents import forget_plans as forget_plans
    from mentalize.scenarios.inference import infer as infer
    from mentalize.scenarios.inference import infer_all as infer_all
    from mentalize.scenarios.inference import sweep_rationality as sweep_rationality
    from mentalize.scenarios.scenario import Scenario as Scenario
    from mentalize.scenarios.simulation import simulate as simulate

# Each name loads its module on first use, so that `--help` doesn't wait for Numba.
_HOMES = {
    "InputError": "errors",
    "load": "formats.scenario_file",
    "save": "formats.scenario_file",
    "BeliefPosterior": "observers.belief_posterior",
    "forget_plans": "scenarios.agents",
    "infer": "scenarios.inference",
    "infer_all": "scenarios.inference",
    "sweep_rationality": "scenarios.inference",
    "Scenario": "scenarios.scenario",
    "simulate": "scenarios.simulation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mentalize' has no attribute {name!r}")
    return getattr(import_module(f"mentalize.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
