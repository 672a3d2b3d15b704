"""Recordings as an NWB file. It has one clock, so trials are laid end to end."""

import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pynwb
from hdmf.common import VectorData, VectorIndex

from etasim._process import Error
from etasim._recordings import Floats, Recording, Trial, by_trial, signals

MS = 1e-3
# NWB wants SI units, and a factor that leads to them.
SI_UNITS = {"": ("dimensionless", 1.0), "mV": ("volts", 1e-3), "pA": ("amperes", 1e-12), "nS": ("siemens", 1e-9)}


def write(path: Path, folder: Path, summary: dict[str, Any], recordings: list[Recording]) -> None:
    """Write a new file, and leave none if that fails."""
    if path.exists():
        raise Error(f"{path} exists already, and is not overwritten")
    experiment = folder / "experiment.toml"
    file = pynwb.NWBFile(
        session_description=f"The simulation {summary['name']}, with seed {summary['seed']}",
        identifier=str(uuid.uuid4()),
        session_start_time=datetime.fromtimestamp(experiment.stat().st_mtime, UTC),
        was_generated_by=[["etasim", summary["version"]]],
        protocol=experiment.read_text(encoding="utf-8"),
    )
    start_ms = 0.0
    spans: dict[Trial, tuple[float, float]] = {}
    placed: dict[str, list[tuple[float, pd.DataFrame]]] = {recording.name: [] for recording in recordings}
    for trial, recorded in by_trial(recordings).items():
        for recording, rows in recorded:
            placed[recording.name].append((start_ms, rows))
        end_ms = start_ms + recorded[0][0].trial_ms
        spans[trial] = (MS * start_ms, MS * end_ms)
        start_ms = end_ms

    units: list[dict[str, Any]] = []
    for recording in recordings:
        trials = placed[recording.name]
        if recording.neurons is not None:
            units += units_of(recording, trials)
        elif recording.events:
            add_broadcasts(file, recording, trials)
        else:
            add_signals(file, recording, trials)
    if units:
        file.units = units_table(units)
    if any(spans):  # a run without trials is one that has no columns
        add_trials(file, spans)
    try:
        with pynwb.NWBHDF5IO(path, "w") as output:
            output.write(file)
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def joined(recording: Recording, trials: list[tuple[float, pd.DataFrame]]) -> pd.DataFrame:
    """Return the rows of all trials, on the file's clock."""
    shifted = [rows.assign(time_ms=rows["time_ms"] + start) for start, rows in trials]
    return pd.concat(shifted) if shifted else recording.rows


def series_name(recording: Recording, *subject: str) -> str:
    """Return a name without the characters that NWB forbids."""
    name = ".".join([recording.name, *subject])
    return name.replace("/", "_").replace(":", "_")


def units_of(recording: Recording, trials: list[tuple[float, pd.DataFrame]]) -> list[dict[str, Any]]:
    """Return a unit for each watched neuron, silent ones too."""
    rows = joined(recording, trials)
    watched = MS * np.array([[start + recording.start_ms, start + recording.end_ms] for start, _ in trials])
    return [
        {
            "spike_times": times,
            "obs_intervals": watched.reshape(-1, 2),
            "recording": series_name(recording),
            "population": population,
            "neuron": neuron,
        }
        for population, neuron, times in recording.trains(rows, MS * rows["time_ms"].to_numpy())
    ]


def units_table(units: list[dict[str, Any]]) -> pynwb.misc.Units:
    """Build the table by columns, which is far quicker than by rows."""
    columns = []
    ragged = {"spike_times": "The end of each tick with a spike, in s", "obs_intervals": "The recorded times, in s"}
    for name, description in ragged.items():
        cells: list[Floats] = [unit[name] for unit in units]
        values = VectorData(name=name, description=description, data=np.concatenate(cells))
        ends = np.cumsum([len(cell) for cell in cells], dtype=np.uint64)
        columns += [values, VectorIndex(name=f"{name}_index", data=ends, target=values)]
    plain = {"recording": "The table of the run", "population": "The population", "neuron": "The number within it"}
    for name, description in plain.items():
        columns.append(VectorData(name=name, description=description, data=[unit[name] for unit in units]))
    return pynwb.misc.Units(name="units", description="Simulated neurons", id=np.arange(len(units)), columns=columns)


def add_broadcasts(file: pynwb.NWBFile, recording: Recording, trials: list[tuple[float, pd.DataFrame]]) -> None:
    """Add a series for each population that the modulator reached."""
    for population, rows in joined(recording, trials).groupby("population", observed=True):
        series = pynwb.TimeSeries(
            name=series_name(recording, str(population)),
            description="Broadcasts of a modulator. The columns are the value and the strength.",
            data=rows[["value", "strength"]].to_numpy(),
            unit="dimensionless",
            timestamps=MS * rows["time_ms"].to_numpy(),
            continuity="instantaneous",
        )
        file.add_acquisition(series)


def add_signals(file: pynwb.NWBFile, recording: Recording, trials: list[tuple[float, pd.DataFrame]]) -> None:
    """Add a series for each population or projection, and a table that says what its columns are."""
    unit, conversion = SI_UNITS.get(recording.unit, (recording.unit, 1.0))
    for signal in signals(joined(recording, trials)):
        name = series_name(recording, *signal.subject.values())
        series = pynwb.TimeSeries(
            name=name,
            description=f"The {recording.quantity} at the end of a tick. {name}.channels has a row for each column.",
            data=signal.values,
            unit=unit,
            conversion=conversion,
            timestamps=MS * signal.times_ms,
        )
        file.add_acquisition(series)
        file.add_acquisition(pynwb.core.DynamicTable.from_dataframe(pd.DataFrame(signal.channels), f"{name}.channels"))


def add_trials(file: pynwb.NWBFile, spans: dict[Trial, tuple[float, float]]) -> None:
    """Add the table of trials. A column that a trial lacks has -1, or no text."""
    table = pd.DataFrame(list(spans.values()), columns=["start_time", "stop_time"])
    trials = [dict(trial) for trial in spans]
    examples = {name: value for trial in trials for name, value in trial.items()}
    for name, example in examples.items():
        lacking = "" if isinstance(example, str) else -1
        table[name] = [trial.get(name, lacking) for trial in trials]
    file.trials = pynwb.epoch.TimeIntervals.from_dataframe(table, "trials")
