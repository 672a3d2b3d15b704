"""Regroups a run's recordings by trial, as Neo and NWB both want them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import numpy as np
import numpy.typing as npt
import pandas as pd

from etasim._folder import Folder
from etasim._process import Command, Error, call

# What tells a trial from the others: the columns before the time, and with arms the seed and the arm.
Trial: TypeAlias = tuple[tuple[str, int | str], ...]
Floats: TypeAlias = npt.NDArray[np.float64]


@dataclass
class Signal:
    """The samples of one population, projection or drive in one trial."""

    # Such as {"population": "layer1"}.
    subject: dict[str, str]
    # The neuron, or the two ends of the synapse, for each column of the values.
    channels: dict[str, npt.NDArray[np.int64]]
    times_ms: Floats
    values: npt.NDArray[Any]


@dataclass
class Recording:
    """One table of a [record.NAME]."""

    # The table's, which with arms ends in the seed and the arm.
    name: str
    rows: pd.DataFrame
    # The length of the run or of each trial, and the recorded time within it.
    trial_ms: float
    start_ms: float
    end_ms: float
    # For spikes, the neurons that were watched in each population. Silent ones have no rows.
    neurons: dict[str, list[int]] | None
    # Whether the rows are events that come at any time, and not samples.
    events: bool
    # What is sampled: the name of the last column, without its unit.
    quantity: str

    def trials(self) -> Iterator[tuple[Trial, pd.DataFrame]]:
        """Yield each trial with its rows, from the time on."""
        columns = list(self.rows.columns)
        leading = columns[: columns.index("time_ms")]
        part = part_columns(self.name)
        if not leading:
            yield part, self.rows
            return
        for values, rows in self.rows.groupby(leading, sort=False, observed=True)[columns[len(leading) :]]:
            plain = [value if isinstance(value, str) else int(cast(int, value)) for value in values]
            yield (*part, *zip(leading, plain, strict=True)), rows

    @property
    def unit(self) -> str:
        """The unit of the last column, or ""."""
        return self.rows.columns[-1].removeprefix(self.quantity).removeprefix("_")

    def trains(self, rows: pd.DataFrame, times: Floats) -> Iterator[tuple[str, int, Floats]]:
        """Yield the population, number and spikes of each watched neuron, given a time for each row."""
        for population, neurons in (self.neurons or {}).items():
            own = (rows["population"] == population).to_numpy()
            fired = rows["neuron"].to_numpy()[own]
            order = np.argsort(fired, kind="stable")
            trains = np.split(times[own][order], np.searchsorted(fired[order], neurons[1:]))
            for neuron, train in zip(neurons, trains, strict=True):
                yield population, neuron, train


def part_columns(table: str) -> Trial:
    """Return what a table's name, such as spikes.seed1.noise.2, says of its seed, arm and dose."""
    _, *part = table.split(".")
    if not part:
        return ()
    seed, arm, dose = [*part, "", ""][:3]
    return ("seed", int(seed.removeprefix("seed"))), ("arm", arm), ("dose_number", int(dose or 0))


def by_trial(recordings: list[Recording]) -> dict[Trial, list[tuple[Recording, pd.DataFrame]]]:
    """Return the rows that each recording has of each trial. The trials are sorted, with training first."""
    found: dict[Trial, list[tuple[Recording, pd.DataFrame]]] = {}
    for recording in recordings:
        for trial, rows in recording.trials():
            found.setdefault(trial, []).append((recording, rows))

    def place(trial: Trial) -> tuple[Trial, bool, Trial]:
        part = trial[:3] if "arm" in dict(trial) else ()
        return part, "stimulus" in dict(trial), trial

    return {trial: found[trial] for trial in sorted(found, key=place)}


def signals(rows: pd.DataFrame) -> Iterator[Signal]:
    """Turn a trial's rows of samples, which come in the same order at every time, into matrices."""
    between = [str(name) for name in rows.columns[1:-1]]
    numbered = [name for name in between if pd.api.types.is_integer_dtype(rows[name])]
    named = [name for name in between if name not in numbered]
    for labels, group in rows.groupby(named, sort=False, observed=True):
        times = group["time_ms"].to_numpy()
        width = int(np.searchsorted(times, times[0], side="right"))
        yield Signal(
            subject=dict(zip(named, map(str, labels), strict=True)),
            channels={name: group[name].to_numpy()[:width] for name in numbered},
            times_ms=times[::width],
            values=group.iloc[:, -1].to_numpy().reshape(-1, width),
        )


def read_recordings(run: Folder, names: Sequence[str]) -> list[Recording]:
    """Read the named recordings or tables, or else all."""
    described = json.loads(call(Command("recordings", [str(run.folder)])).output)
    recordings = []
    missing = set(names)
    for table in run.tables:
        name, *part = table.split(".")
        coverage = described.get(".".join([name, *part[1:]]))  # which leaves out the seed
        if coverage and (not names or name in names or table in names):
            recordings.append(Recording(table, run.table(table), **coverage))
            missing -= {name, table}
    if missing:
        known = sorted({key.partition(".")[0] for key in described})
        raise Error(f"{run.folder} has no recording {min(missing)!r} (have: {', '.join(known)})")
    if not recordings:
        raise Error(f"{run.folder} has no recordings; add a [record.NAME] table to the experiment")
    return recordings
