"""The agents: baselines, trained networks, search, and users' own."""
