version: 1
map: |
  A..mmm..B
  ...mmm...
  ...mmm...
  .........
  ......c..
goals: {A: null, B: null}
parameters: {rationality: 2.0}
terrain:
  m: [1.0, 2.0, 4.0]
items:
  c: [0.0, 3.0, 10.0]
start: [1, 1]
moves: [east, south, south, east, east, south, east, east, north, north, east]
