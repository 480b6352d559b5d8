"""How `search` plays when any card fills a gap: by a learned value in place of the solver."""
