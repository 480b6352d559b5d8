"""`scorpion play`: a local server, and in `static/` the page that it serves.

`server` listens, `app` has the routes and `guard` refuses what it must. `games` keeps the player's
games in the format of `saved`, through `save_file`. `view` and `links` make the quick replies, and
`hints` and `watch` the slow ones.
"""
