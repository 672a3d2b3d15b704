"""Takes from NWB files the three tables that `etasim compare` reads."""

import os
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pynwb

from etasim._experiment import AnyPath
from etasim._process import Error

AREA_COLUMNS = ["area", "ecephys_structure_acronym", "location"]


def read_sessions(paths: Sequence[AnyPath], intervals: str, area: str | None) -> dict[str, pd.DataFrame]:
    """Return the units, spikes and stimuli of all files. Each file is a session."""
    tables: dict[str, list[pd.DataFrame]] = {"units": [], "spikes": [], "stimuli": []}
    first_unit = 0
    for session, path in enumerate(paths):
        try:
            with pynwb.NWBHDF5IO(os.fspath(path), "r") as source:
                file = source.read()
                units, spikes = read_units(file, area, first_unit)
                stimuli = read_stimuli(file, intervals)
        except (Error, OSError, TypeError) as error:  # pynwb raises TypeError for HDF5 that is not NWB
            raise Error(f"{os.fspath(path)}: {error}") from error
        tables["units"].append(units.assign(session_id=session))
        tables["spikes"].append(spikes)
        tables["stimuli"].append(stimuli.assign(session_id=session))
        first_unit += len(units)
    return {name: pd.concat(parts) for name, parts in tables.items()}


def read_units(file: pynwb.NWBFile, area: str | None, first: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the units, numbered from the first on, and their spikes."""
    if file.units is None or "spike_times" not in file.units.colnames:
        raise Error("has no units with spike_times")
    numbers = first + np.arange(len(file.units))
    # A ragged column is one array, with an index of where each row ends.
    index = file.units["spike_times"]
    counts = np.diff(np.asarray(index.data[:], dtype=np.int64), prepend=0)
    units = pd.DataFrame({"unit_id": numbers, "area": read_areas(file, area)})
    return units, pd.DataFrame({"unit_id": np.repeat(numbers, counts), "spike_time": index.target.data[:]})


def read_areas(file: pynwb.NWBFile, area: str | None) -> list[str]:
    """Return each unit's area: from a column of its own, or else the location of its electrode."""
    units = file.units
    for name in [area] if area else AREA_COLUMNS:
        if name in units.colnames:
            return list(units[name][:])
    if area is None and "electrodes" in units.colnames:
        locations = file.electrodes["location"][:]
        rows = units["electrodes"].get(slice(None), index=True)
        return [one_location(unit, {locations[row] for row in np.atleast_1d(own)}) for unit, own in enumerate(rows)]
    if area is None and "peak_channel_id" in units.colnames:  # as the Allen Institute has it
        by_id = dict(zip(file.electrodes.id[:], file.electrodes["location"][:], strict=True))
        return [by_id.get(channel, "") for channel in units["peak_channel_id"][:]]
    if area is None and "electrode_group" in units.colnames:
        return [group.location for group in units["electrode_group"][:]]
    raise Error(f"name the column of the units that has their area, with area= (have: {', '.join(units.colnames)})")


def one_location(unit: int, locations: set[str]) -> str:
    """Return the location that a unit's electrodes agree on."""
    if len(locations) > 1:
        raise Error(f"the unit in row {unit} has electrodes in {sorted(locations)}; name a column of areas with area=")
    return min(locations, default="")


def read_stimuli(file: pynwb.NWBFile, intervals: str) -> pd.DataFrame:
    """Return the starts and stops in a table of intervals, and the names of the stimuli if it has them."""
    if intervals not in file.intervals:
        raise Error(f"has no intervals {intervals!r}; name others with intervals= (have: {', '.join(file.intervals)})")
    table = file.intervals[intervals]
    names = [name for name in ["start_time", "stop_time", "stimulus_name"] if name in table.colnames]
    return pd.DataFrame({name: table[name][:] for name in names})
