"""Puzzles for language models, whose replies have exact scores."""
