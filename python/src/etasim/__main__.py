"""The command line: `etasim`, or `python -m etasim`."""

import os
import signal
import subprocess
import sys

from etasim._binary import binary


def main() -> None:
    """Become the binary, so that signals and the exit status are its own."""
    command = [binary(), *sys.argv[1:]]
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Windows cannot replace a process. Ctrl-C reaches the binary too, which then checkpoints.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
