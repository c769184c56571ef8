"""`python -m wcst`, the same as `wcst`."""

from wcst.cli.main import main

if __name__ == "__main__":
    main()
