"""What knows nothing of cards: compiling, threads, checks and files."""
