"""Simulate neural networks whose learning a neuromodulator gates.

This is a client of the etasim binary, which the package holds. A function here does what the
command of its name does, and a mistake raises `Error` with that command's message.
"""

from etasim._commands import check, open, presets, resume, run, sweep
from etasim._compare import Comparison, compare
from etasim._folder import Figure, Report
from etasim._loop import Loop, loop, resume_loop
from etasim._process import Error, Stopped
from etasim._run import Run, Sweep

__all__ = [
    "Comparison",
    "Error",
    "Figure",
    "Loop",
    "Report",
    "Run",
    "Stopped",
    "Sweep",
    "check",
    "compare",
    "loop",
    "open",
    "presets",
    "resume",
    "resume_loop",
    "run",
    "sweep",
]
