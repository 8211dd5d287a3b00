# The story in Figure 2 of Baker, Saxe & Tenenbaum (2011). A student passes the Korean truck, looks
# round the building, sees the Lebanese truck, and turns back.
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
moves: west north north stay south south south eat
