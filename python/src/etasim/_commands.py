"""The commands that take an experiment or a run folder."""

import os

from etasim._data import Data, add_data
from etasim._experiment import AnyPath, Settings, Source, command_for, set_flags
from etasim._process import Command, call
from etasim._run import Run, Sweep


def run(
    source: Source = "mnist",
    *,
    set: Settings | None = None,
    out: AnyPath | None = None,
    data: Data | None = None,
    test_data: Data | None = None,
    workers: int | None = None,
    max_time: str | None = None,
    checkpoint_every: str | None = None,
    progress: bool | None = None,
) -> Run:
    """Run an experiment to its end.

    Args:
        source: A preset's name, a TOML file, or the same tables as a dict.
        set: Values by dotted key, such as `{"train.epochs": 2}`. Each replaces what its key held.
        out: The run folder. Default: a new one under `runs`.
        data: In place of the experiment's: a pair (stimuli, labels), or a DataFrame with a column `label`.
        test_data: The same, for the test. Default: a share of `data`.
        workers: Threads. Results do not depend on them. Default: one for each core.
        max_time: Wall time, such as "30m", after which to checkpoint and raise `Stopped`.
        checkpoint_every: Wall time between checkpoints. Default: "5m".
        progress: Whether to show a bar. Default: in a terminal or a notebook.
    """
    command = command_for("run", source, set)
    add_data(command, source, set or {}, data, test_data, out)
    command.add_flags(out=out, workers=workers, max_time=max_time, checkpoint_every=checkpoint_every)
    command.progress = progress
    return Run(call(command).folder)


def resume(
    folder: AnyPath,
    *,
    set: Settings | None = None,
    workers: int | None = None,
    max_time: str | None = None,
    checkpoint_every: str | None = None,
    progress: bool | None = None,
) -> Run:
    """Continue a run from its last checkpoint, or lengthen it with `set`. The options are those of `run`."""
    command = Command("resume", [os.fspath(folder)], set_flags(set), progress=progress)
    command.add_flags(workers=workers, max_time=max_time, checkpoint_every=checkpoint_every)
    return Run(call(command).folder)


def open(folder: AnyPath) -> Run:
    """Open the folder of an earlier run."""
    call(Command("open", [os.fspath(folder)]))
    return Run(folder)


def sweep(
    source: Source,
    *,
    grid: Settings | None = None,
    seeds: int | None = None,
    set: Settings | None = None,
    out: AnyPath | None = None,
    data: Data | None = None,
    test_data: Data | None = None,
    workers: int | None = None,
    max_time: str | None = None,
    checkpoint_every: str | None = None,
    progress: bool | None = None,
) -> Sweep:
    """Run every point of a sweep. The same call again resumes what is not finished.

    `grid` has a list of values for each dotted key, and `seeds` is their number. Both add to the
    experiment's [sweep], if it has one. The other options are those of `run`.
    """
    settings = {f"sweep.grid.{key}": values for key, values in (grid or {}).items()}
    if seeds is not None:
        settings["sweep.seeds"] = seeds
    command = command_for("sweep", source, {**(set or {}), **settings})
    add_data(command, source, set or {}, data, test_data, out)
    command.add_flags(out=out, workers=workers, max_time=max_time, checkpoint_every=checkpoint_every)
    command.progress = progress
    return Sweep(call(command).folder)


def check(source: Source, *, set: Settings | None = None) -> str:
    """Check an experiment, and return it as TOML with all defaults, its schedule and its memory."""
    return call(command_for("check", source, set)).output.decode()


def presets() -> dict[str, str]:
    """Return what each preset does, by its name."""
    lines = call(Command("list")).output.decode().splitlines()
    return dict(line.split(maxsplit=1) for line in lines)
