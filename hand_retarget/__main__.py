"""`python -m hand_retarget` is the `hand-retarget` command."""

from hand_retarget.cli.main import main

if __name__ == "__main__":
    main()
