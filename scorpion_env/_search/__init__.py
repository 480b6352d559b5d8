"""Planning without seeing the hidden cards, by solving determinizations.

The `search` agent, move values, reviews and the ceiling are all built from the same parts:
`sampling` makes the determinizations, `lines` lists what a player can choose among, and `race`
compares those lines.
"""
