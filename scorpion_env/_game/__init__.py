"""The game: cards, rules, deals, text, and what a player sees."""
