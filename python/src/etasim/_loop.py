"""Steps a network in a closed loop. docs/stepping.md describes the protocol."""

import functools
import json
import os
import subprocess
import weakref
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from etasim._experiment import AnyPath, Settings, Source, command_for, set_flags
from etasim._process import Command, Error, Process
from etasim._run import Run

FLOAT = np.dtype("<f4")
NO_NUMBERS = np.empty(0, FLOAT)
decode = json.JSONDecoder().raw_decode  # twice as quick as json.loads


class Loop:
    """A network that runs as far as it is told to. Use it in a `with` block.

    Attributes:
        run: The run folder, which has all its files once the loop is finished.
        time_ms: How far the network has run.
        dt_ms: The length of a tick.
        inputs: The size of each input and modulator that `step` can set.
        outputs: The size of each output that `step` returns.
    """

    def __init__(self, command: Command) -> None:
        command.flags.append("--binary")
        self._process = Process(command, subprocess.PIPE)
        # A loop that is dropped, or open when Python exits, leaves a run that can be resumed.
        self._stop = weakref.finalize(self, stop_own, self._process, os.getpid())
        greeting = self._exchange(b"")
        self.run = Run(greeting["folder"])
        self.time_ms: float = greeting["time_ms"]
        self.dt_ms: float = greeting["dt_ms"]
        self.inputs: dict[str, int] = {port["name"]: port["size"] for port in greeting["inputs"]}
        self.outputs: dict[str, int] = {port["name"]: port["size"] for port in greeting["outputs"]}
        self._places: list[tuple[str, slice]] = []
        end = 0
        for name, size in self.outputs.items():
            self._places.append((name, slice(end, end + size)))
            end += size
        self._output_size = end

    def step(self, time: str, /, **inputs: npt.ArrayLike) -> dict[str, npt.NDArray[np.float32]]:
        """Set inputs, advance by a time such as "10ms", and return the outputs by name.

        An input takes a value for each neuron, or one for all. A modulator takes the value to broadcast.
        """
        if not isinstance(time, str):
            raise Error(f'the time needs a unit, as in "{time}ms"')
        try:
            arrays = [np.asarray(values, FLOAT, order="C") for values in inputs.values()]
        except (ValueError, TypeError) as error:
            raise Error(f"an input takes a number or an array of them: {error}") from None
        line = step_line(time, tuple(inputs), tuple([array.size for array in arrays]))
        numbers = np.empty(self._output_size, FLOAT)
        self.time_ms = self._exchange(b"".join([line, *arrays]), numbers)["time_ms"]
        return {name: numbers[place] for name, place in self._places}

    def save(self, path: AnyPath) -> None:
        """Write the whole state to a file."""
        self._request(save=str(Path(path).absolute()))

    def restore(self, path: AnyPath) -> None:
        """Go to a state that `save` has written. The run is then as if it had never left it."""
        self.time_ms = self._request(restore=str(Path(path).absolute()))["time_ms"]

    def finish(self) -> Run:
        """End the run here, with its tables and its report."""
        if self._stop.alive:
            self._request(finish=True)
            self._stop.detach()
            self._process.wait()
        return self.run

    def stop(self) -> None:
        """Checkpoint and end, without a report. `resume_loop` goes on from here."""
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None:
            self.finish()
        elif self._stop.detach():
            self._process.stop_for(error)

    def _request(self, **request: object) -> dict[str, Any]:
        return self._exchange(json.dumps(request).encode() + b"\n")

    def _exchange(self, request: bytes, numbers: npt.NDArray[np.float32] = NO_NUMBERS) -> dict[str, Any]:
        """Return the reply to a request, and fill in the numbers that follow it."""
        process = self._process
        if process.stdin.closed:
            raise Error("the loop has ended; etasim.resume_loop goes on from its folder")
        try:
            process.send(request)
            line = process.stdout.readline()
            reply: dict[str, Any] = decode(line.decode())[0] if line else {}
            whole = "error" not in reply and process.stdout.readinto(numbers.data) == numbers.nbytes
        except BaseException as interrupt:
            # The reply is still to come, so the two sides are out of step for good.
            self._stop.detach()
            process.stop_for(interrupt)
            raise
        if "error" in reply:
            raise Error(reply["error"])
        if not line or not whole:
            self._stop.detach()
            process.wait()
            raise Error("the loop has ended")
        return reply


@functools.lru_cache
def step_line(time: str, names: tuple[str, ...], sizes: tuple[int, ...]) -> bytes:
    """Return the request for a step. Most loops repeat a few."""
    counts = [{"name": name, "count": size} for name, size in zip(names, sizes, strict=True)]
    return json.dumps({"advance": time, "binary": counts}).encode() + b"\n"


def stop_own(process: Process, owner: int) -> None:
    """Stop a loop, unless this is a fork of the Python that started it."""
    if os.getpid() == owner:
        process.stop()


def loop(
    source: Source,
    *,
    set: Settings | None = None,
    out: AnyPath | None = None,
    workers: int | None = None,
    checkpoint_every: str | None = None,
) -> Loop:
    """Start an experiment with a `duration`, to be stepped. The options are those of `run`."""
    command = command_for("step", source, set)
    command.add_flags(out=out, workers=workers, checkpoint_every=checkpoint_every)
    return Loop(command)


def resume_loop(
    folder: AnyPath,
    *,
    set: Settings | None = None,
    workers: int | None = None,
    checkpoint_every: str | None = None,
) -> Loop:
    """Go on stepping the run in a folder, stopped or finished. `set` may lengthen its duration."""
    command = Command("step", [os.fspath(folder)], ["--resume", *set_flags(set)])
    command.add_flags(workers=workers, checkpoint_every=checkpoint_every)
    return Loop(command)
