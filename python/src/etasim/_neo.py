"""Recordings as Neo's objects."""

from typing import Any

import neo
import pandas as pd
import quantities as pq

from etasim._recordings import Recording, by_trial, signals


def to_block(summary: dict[str, Any], recordings: list[Recording]) -> neo.Block:
    """Return a segment for each trial, annotated with the columns that tell it from the others."""
    block = neo.Block(name=summary["name"], seed=summary["seed"], etasim_version=summary["version"])
    segments: list[neo.Segment] = []
    for trial, recorded in by_trial(recordings).items():
        segment = neo.Segment(index=len(segments), **dict(trial))
        for recording, rows in recorded:
            if recording.neurons is not None:
                add_spikes(segment, recording, rows)
            elif recording.events:
                add_broadcasts(segment, recording, rows)
            else:
                add_signals(segment, recording, rows)
        segments.append(segment)
    block.segments.extend(segments)
    return block


def add_spikes(segment: neo.Segment, recording: Recording, rows: pd.DataFrame) -> None:
    """Add a train for each watched neuron, silent ones too."""
    start = recording.start_ms * pq.ms
    end = recording.end_ms * pq.ms
    trains = [
        neo.SpikeTrain(times, end, pq.ms, t_start=start, name=recording.name, population=population, neuron=neuron)
        for population, neuron, times in recording.trains(rows, rows["time_ms"].to_numpy())
    ]
    segment.spiketrains.extend(trains)


def add_broadcasts(segment: neo.Segment, recording: Recording, rows: pd.DataFrame) -> None:
    """Add an event for each broadcast, labelled with the population that it reached."""
    event = neo.Event(
        rows["time_ms"].to_numpy() * pq.ms,
        labels=rows["population"].to_numpy(dtype=str),
        name=recording.name,
        array_annotations={name: rows[name].to_numpy() for name in ["value", "strength"]},
    )
    segment.events.append(event)


def add_signals(segment: neo.Segment, recording: Recording, rows: pd.DataFrame) -> None:
    """Add a signal for each population or projection, with a channel for each neuron or synapse."""
    for signal in signals(rows):
        times = signal.times_ms
        # A sample ends its interval, so a lone one is taken to cover the time before it.
        period = (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else times[0] - recording.start_ms
        analog = neo.AnalogSignal(
            signal.values.copy(),
            units=recording.unit or "dimensionless",
            t_start=times[0] * pq.ms,
            sampling_period=period * pq.ms,
            name=recording.name,
            array_annotations=signal.channels,
            **signal.subject,
        )
        segment.analogsignals.append(analog)
