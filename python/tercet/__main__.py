"""The `tercet` command, which the package carries."""

import os
import signal
import sys
from pathlib import Path

from . import _core


def main() -> None:
    program = Path(_core.__file__).with_name("tercet")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited.
    os.execv(program, ["tercet", *sys.argv[1:]])


if __name__ == "__main__":
    main()
