"""From ratings to a result: fitting, comparing and recovering models, and choosing stimuli."""
