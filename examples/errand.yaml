# Three goals at once: where the agent is going, how much it minds mud (m), and what the coffee (c)
# is worth to it. It goes round the mud, and out of its way for the coffee.
map: |
  A..mmm..B
  ...mmm...
  ...mmm...
  .........
  ......c..
goals: [A, B]
terrain: {m: [1, 2, 4]}
items: {c: [0, 3, 10]}
start: [1, 1]
moves: east south south east east south east east north north east
parameters: {rationality: 2}
