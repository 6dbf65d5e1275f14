"""`python -m boostcheck`."""

import os
import sys

if __name__ == "__main__":
    # `python -m` puts the working directory first on sys.path, where an adapter named random.py
    # would shadow the standard module.
    if not sys.flags.safe_path and sys.path[0] == os.getcwd():
        sys.path.append(sys.path.pop(0))

    from boostcheck.cli import main

    raise SystemExit(main())
