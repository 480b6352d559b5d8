"""`scorpion play`: a local server, and in `static/` the page that it serves.

`server` listens, `app` has the routes and `guard` refuses foreign requests. `games` keeps the
player's games in the format of `saved`, through `save_file`, and `scoring` counts them. `session`,
`view`, `reasons` and `links` make the quick replies; `hints` and `watch` make the slow ones, which
`searches` limits.
"""
