"""`python -m memagen` is the `memagen` command."""

from memagen.cli import main

if __name__ == "__main__":
    main()
