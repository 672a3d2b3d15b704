"""Sets recordings from cortex beside a run. docs/cortex.md has the method."""

import os
import tempfile
import uuid
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from etasim._data import as_file
from etasim._experiment import AnyPath
from etasim._folder import Folder
from etasim._process import Command, Error, call


class Comparison(Folder):
    """The folder that `compare` has written."""

    @property
    def timings(self) -> pd.DataFrame:
        """When each area responds, with 95% intervals."""
        return self.table("timings")

    @property
    def orders(self) -> pd.DataFrame:
        """Whether the areas respond from the bottom up, by Kendall's τ."""
        return self.table("orders")


def compare(
    run: AnyPath | None = None,
    *,
    nwb: AnyPath | Sequence[AnyPath] | None = None,
    intervals: str = "trials",
    area: str | None = None,
    units: AnyPath | pd.DataFrame | None = None,
    spikes: AnyPath | pd.DataFrame | None = None,
    stimuli: AnyPath | pd.DataFrame | None = None,
    latencies: AnyPath | pd.DataFrame | None = None,
    stimulus: str | None = None,
    areas: Sequence[str] | None = None,
    max_latency: float | None = None,
    out: AnyPath | None = None,
) -> Comparison:
    """Measure the order in which brain areas respond, and set it beside that of a run's layers.

    Args:
        run: A run or its folder, if any.
        nwb: An NWB file with units, or one for each session.
        intervals: Its table that has the stimuli.
        area: The column of its units that has their area. Default: a usual one, or their electrodes' location.
        units: In place of `nwb`, a table with `unit_id` and `area`.
        spikes: With `units`, a table with `unit_id` and `spike_time`.
        stimuli: With `units`, a table with `start_time` and `stop_time`.
        latencies: In place of all those, a table with `area` and `latency_ms`.
        stimulus: The `stimulus_name` to take, if the stimuli have that column. Default: "flashes".
        areas: The areas, from the bottom. Default: the mouse's visual hierarchy.
        max_latency: Leave out `latencies` of so many milliseconds or more. Default: 100.
        out: The folder to write. Default: a new one under `runs`.
    """
    given = {"units": units, "spikes": spikes, "stimuli": stimuli, "latencies": latencies}
    tables = {name: table for name, table in given.items() if table is not None}
    if nwb is not None:
        from etasim._nwb_read import read_sessions

        if tables:
            raise Error(f"nwb does not go with {', '.join(tables)}")
        sessions = read_sessions([nwb] if isinstance(nwb, str | os.PathLike) else nwb, intervals, area)
        tables.update(sessions)
    command = Command("compare", [] if run is None else [os.fspath(run)])
    command.add_flags(stimulus=stimulus, max_latency=max_latency)
    command.add_flags(areas=areas if areas is None or isinstance(areas, str) else ",".join(areas))
    command.add_flags(out=out or Path("runs", f"compare-{uuid.uuid4().hex[:8]}"))
    with tempfile.TemporaryDirectory() as scratch:
        command.add_flags(**{name: as_file(table, Path(scratch, name)) for name, table in tables.items()})
        command.names = {str(path): f"<{path.stem}>" for path in Path(scratch).iterdir()}
        try:
            return Comparison(call(command).folder)
        except Error as error:
            if nwb is not None:
                error.add_note(f"the units are in: {', '.join(sorted(set(map(str, sessions['units']['area']))))}")
            raise
