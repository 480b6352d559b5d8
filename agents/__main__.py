"""`python -m scorpion_agents` is the `scorpion` command."""

from ._cli import main

if __name__ == "__main__":
    main(prog_name="scorpion")
