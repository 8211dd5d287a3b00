version: 1
map: |
  ..............b
  ...............
  .#############.
  ...............
  a..............
worlds:
  L: {a: Korean, b: Lebanese}
  M: {a: Korean, b: Mexican}
  N: {a: Korean}
world: L
start: [1, 3]
moves: [west, north, north, stay, south, south, south, eat]
