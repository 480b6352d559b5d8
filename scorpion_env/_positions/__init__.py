"""Many positions at once: the rules, the observations and the solver behind one class."""
