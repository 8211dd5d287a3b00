"""The filter, the models of agents that run on it, and their posteriors."""
