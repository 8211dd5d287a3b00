# A false-belief task. The marble is moved to the box while Sally is out: we see that, and she
# doesn't. `next_action` says that she will search the basket.
pomdp: {file: marble.pomdp}
actions: [go, go]
states: [in-basket, out-basket, in-box]
parameters: {rationality: 3}
