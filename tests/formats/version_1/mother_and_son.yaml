version: 1
title: Mother and son (illustrative probabilities)
goals:
  hunger: [big, medium, little]
  sweet: [yes, no]
states: [stomach rumbles, finds sour apple, finds candy bar, happily eating]
actions: [search, eat]
start: [1.0, 0.0, 0.0, 0.0]
priors:
  hunger:
  - [0.4, 0.4, 0.2]
  - [0.1, 0.3, 0.6]
  - [0.1, 0.3, 0.6]
  - [0.1, 0.3, 0.6]
  sweet: [0.5, 0.5]
policy:
  given: [hunger, sweet]
  table: table 1
transition: table 2
observed:
  states: [stomach rumbles, finds sour apple, finds candy bar, happily eating]
  actions: [search, search, eat]
tables: {table 1: 1 0 1 0 1 0 1 0 1 0 1 0 0.1 0.9 0.1 0.9 0.9 0.1 0.3 0.7 0.98 0.02 0.3 0.7 0.05 
    0.95 0.5 0.5 0.05 0.95 0.5 0.5 0.05 0.95 0.5 0.5 0 1 0 1 0 1 0 1 0 1 0 1, table 2: 0 0.7 0.3 0 0
    0 0 1 0 0.2 0.8 0 0 0 0 1 0 0.7 0.3 0 0 0 0 1 0 0.7 0.3 0 0 0 0 1}
