# Someone listens once and opens the right door. We don't hear what they heard. Are they bold, or
# did they already have a hunch?
pomdp: {file: tiger.pomdp}
desires:
  wary: {}
  bold: {"open-left, left": -20, "open-right, right": -20}
beliefs:
  no idea: {left: 0.5, right: 0.5}
  hunch left: {left: 0.85, right: 0.15}
  hunch right: {left: 0.15, right: 0.85}
actions: [listen, open-right]
