# The story in Figure 2 of Blokpoel et al. (2013). A mother hears her son's stomach rumble, and sees
# him pass over an apple to eat a candy bar. The paper gives no numbers: these are illustrative.
title: Mother and son (illustrative probabilities)
goals:
  hunger: [big, medium, little]
  sweet: [yes, no]
states: [stomach rumbles, finds sour apple, finds candy bar, happily eating]
actions: [search, eat]

start: {stomach rumbles: 1}
priors:
  hunger:                                  # by the first state
    stomach rumbles: {big: 0.4, medium: 0.4, little: 0.2}
    any: {big: 0.1, medium: 0.3, little: 0.6}
  sweet: {yes: 0.5, no: 0.5}

policy:
  given: [hunger, sweet]
  table:                                   # state, hunger, sweet
    stomach rumbles, any, any: {search: 1}
    finds sour apple, big, any: {eat: 0.9, search: 0.1}
    finds sour apple, any, any: {eat: 0.7, search: 0.3}
    finds sour apple, medium, yes: {eat: 0.1, search: 0.9}
    finds sour apple, little, yes: {eat: 0.02, search: 0.98}
    finds candy bar, any, yes: {eat: 0.95, search: 0.05}
    finds candy bar, any, no: {eat: 0.5, search: 0.5}
    happily eating, any, any: {eat: 1}

transition:                                # state, action
  any, eat: {happily eating: 1}
  any, search: {finds sour apple: 0.7, finds candy bar: 0.3}
  finds sour apple, search: {finds sour apple: 0.2, finds candy bar: 0.8}

observed:                                  # null is what was not seen
  states: [stomach rumbles, finds sour apple, finds candy bar, happily eating]
  actions: [search, search, eat]
