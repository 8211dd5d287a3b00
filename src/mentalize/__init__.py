"""Work out what an agent wants and believes from what it does."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mentalize.complexity.clique import reduce_clique as reduce_clique
    from mentalize.complexity.tractability import tractability as tractability
    from mentalize.errors import InputError as InputError
    from mentalize.fitting.design import design as design
    from mentalize.fitting.fits import compare as compare
    from mentalize.fitting.fits import fit as fit
    from mentalize.fitting.models import Model as Model
    from mentalize.fitting.recovery import recover as recover
    from mentalize.fitting.recovery import simulate_ratings as simulate_ratings
    from mentalize.fitting.results import Comparison as Comparison
    from mentalize.fitting.results import Fit as Fit
    from mentalize.fitting.results import Recovery as Recovery
    from mentalize.fitting.study import Study as Study
    from mentalize.fitting.sweep import Running as Running
    from mentalize.formats.loading import load as load
    from mentalize.formats.loading import save as save
    from mentalize.formats.ratings_file import load_ratings as load_ratings
    from mentalize.formats.track_file import load_tracks as load_tracks
    from mentalize.networks.network import Network as Network
    from mentalize.observers.belief_posterior import BeliefPosterior as BeliefPosterior
    from mentalize.observers.bip import BipModel as BipModel
    from mentalize.observers.bip import GoalPolicy as GoalPolicy
    from mentalize.observers.bip_behaviour import Behaviour as Behaviour
    from mentalize.observers.bip_behaviour import most_probable_behaviour as most_probable_behaviour
    from mentalize.observers.bip_behaviour import sample_behaviour as sample_behaviour
    from mentalize.observers.explanation import Explanation as Explanation
    from mentalize.observers.explanation import decide as decide
    from mentalize.observers.explanation import explain as explain
    from mentalize.observers.explanation import marginals as marginals
    from mentalize.observers.goal_posterior import GoalPosterior as GoalPosterior
    from mentalize.observers.pomdp_posterior import PomdpPosterior as PomdpPosterior
    from mentalize.planning.point_based import Plan as Plan
    from mentalize.planning.point_based import plan as plan
    from mentalize.planning.pomdp import Pomdp as Pomdp
    from mentalize.plots.report import report as report
    from mentalize.plots.trials import animate as animate
    from mentalize.scenarios.belief_inference import sweep_rationality as sweep_rationality
    from mentalize.scenarios.goal_inference import bip_model as bip_model
    from mentalize.scenarios.goal_scenario import DomainScenario as DomainScenario
    from mentalize.scenarios.goal_scenario import GoalScenario as GoalScenario
    from mentalize.scenarios.inference import infer as infer
    from mentalize.scenarios.inference import infer_all as infer_all
    from mentalize.scenarios.live import watch as watch
    from mentalize.scenarios.plans import forget_plans as forget_plans
    from mentalize.scenarios.pomdp_scenario import PomdpScenario as PomdpScenario
    from mentalize.scenarios.scenario import Scenario as Scenario
    from mentalize.scenarios.simulation import simulate as simulate
    from mentalize.scenarios.tracks import infer_tracks as infer_tracks
    from mentalize.studies.goal_stimuli import goal_stimulus as goal_stimulus
    from mentalize.worlds.domain import Domain as Domain
    from mentalize.worlds.domain import World as World

# Each name loads its module on first use, so that `--help` doesn't wait for Numba.
_NAMES = {
    "complexity.clique": ["reduce_clique"],
    "complexity.tractability": ["tractability"],
    "errors": ["InputError"],
    "fitting.design": ["design"],
    "fitting.fits": ["compare", "fit"],
    "fitting.models": ["Model"],
    "fitting.recovery": ["recover", "simulate_ratings"],
    "fitting.results": ["Comparison", "Fit", "Recovery"],
    "fitting.study": ["Study"],
    "fitting.sweep": ["Running"],
    "formats.loading": ["load", "save"],
    "formats.ratings_file": ["load_ratings"],
    "formats.track_file": ["load_tracks"],
    "networks.network": ["Network"],
    "observers.belief_posterior": ["BeliefPosterior"],
    "observers.bip": ["BipModel", "GoalPolicy"],
    "observers.bip_behaviour": ["Behaviour", "most_probable_behaviour", "sample_behaviour"],
    "observers.explanation": ["Explanation", "decide", "explain", "marginals"],
    "observers.goal_posterior": ["GoalPosterior"],
    "observers.pomdp_posterior": ["PomdpPosterior"],
    "planning.point_based": ["Plan", "plan"],
    "planning.pomdp": ["Pomdp"],
    "plots.report": ["report"],
    "plots.trials": ["animate"],
    "scenarios.belief_inference": ["sweep_rationality"],
    "scenarios.goal_inference": ["bip_model"],
    "scenarios.goal_scenario": ["DomainScenario", "GoalScenario"],
    "scenarios.inference": ["infer", "infer_all"],
    "scenarios.live": ["watch"],
    "scenarios.plans": ["forget_plans"],
    "scenarios.pomdp_scenario": ["PomdpScenario"],
    "scenarios.scenario": ["Scenario"],
    "scenarios.simulation": ["simulate"],
    "scenarios.tracks": ["infer_tracks"],
    "studies.goal_stimuli": ["goal_stimulus"],
    "worlds.domain": ["Domain", "World"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mentalize' has no attribute {name!r}")
    return getattr(import_module(f"mentalize.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
