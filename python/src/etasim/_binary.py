"""Where the simulator is."""

import os
import sys
from pathlib import Path


def binary() -> str:
    """Return the path in ETASIM_BINARY, which may be a build with plugins, or else the package's own."""
    name = "etasim.exe" if sys.platform == "win32" else "etasim"
    return os.environ.get("ETASIM_BINARY") or str(Path(__file__).parent / "bin" / name)
