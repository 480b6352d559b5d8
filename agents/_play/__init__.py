"""`scorpion play`: a local server, and in `static/` the page that it serves.

`server` listens, `app` routes and `guard` refuses. `games` keeps the player's games in the format
of `saved`, through `save_file`. `view`, `reasons`, `hints` and `watch` make the replies.
"""
