# The story that opens Baker, Saxe & Tenenbaum (2011): a man walks to a library that is shut, and
# turns back. The numbers are illustrative.
pomdp: {file: library.pomdp}
desires:
  wants a book: {"enter, door-open": 15}
  wants nothing: {}
beliefs:
  thinks it open: {home-open: 0.9, home-shut: 0.1}
  thinks it shut: {home-open: 0.1, home-shut: 0.9}
states: [home-shut, door-shut, home-shut, home-shut]
