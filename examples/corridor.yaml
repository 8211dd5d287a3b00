# An agent walks east, with one step unseen. Which of the two goals has it got?
map: |
  A...B
  ..#..
  .....
goals: [A, B]
path: [[2, 2], null, [4, 2]]
