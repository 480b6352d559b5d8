"""The stored formats. Each has a version, and none is ever executed."""
