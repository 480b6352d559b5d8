"""Agents play deals, and their wins are counted."""
