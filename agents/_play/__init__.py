"""`scorpion play`: a local server, and in `static/` the page that it serves.

`server` listens, and `app` has the routes. `games` keeps the player's games in the format of
`saved`, through `save_file`. `view` and `links` make the quick replies, and `hints` the slow ones.
"""
