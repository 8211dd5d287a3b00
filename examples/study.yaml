# Eight walks across one room, and what people made of each. The ratings are simulated, by
#   mentalize rate study.yaml --model changing-goal --raters 8 --noise 0.08 -o ratings.csv
shared:
  map: |
    A.....B
    .......
    ...#...
    .......
    ......C
  goals: [A, B, C]
  start: [1, 3]
trials:
  north: {moves: north}
  east: {moves: east}
  far east: {moves: east east east}
  slant: {moves: north east north}
  dither: {moves: east west east south}
  rethink: {moves: north north east east east}
  return: {moves: east east west west north}
  veer: {moves: east east east east north north}
ratings: ratings.csv
scale: [1, 7]
