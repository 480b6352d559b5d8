"""Each deal's part of the ceiling, by information relaxation. `docs/ceiling.md` has the proof."""
