# Four trucks, any of which may be at any of three hidden spots: 73 worlds, and far too many
# hypotheses to list. The agent looks at a, passes it up, looks at b and eats there.
map: |
  a.#.......#.b
  ..#.......#..
  ..#.......#..
  .............
  .............
  ....#####....
  ....#.c......
worlds:
  objects: [Korean, Lebanese, Mexican, Thai]
  spots: [a, b, c]
world: {a: Korean, b: Thai}
start: [4, 3]
moves: west west west east east east east east east east east east east east north north north eat
