"""The food-truck experiment of Baker, Saxe & Tenenbaum (2011)."""

from mentalize.studies.food_trucks.ratings import Ratings, load_ratings
from mentalize.studies.food_trucks.replication import Replication, replicate
from mentalize.studies.food_trucks.stimuli import Trial, trials

__all__ = ["Ratings", "Replication", "Trial", "load_ratings", "replicate", "trials"]
