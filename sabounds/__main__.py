"""`python -m sabounds`."""

from sabounds.cli import main

if __name__ == "__main__":
    main()
