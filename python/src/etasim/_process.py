"""Runs the binary, by its hidden command `client`. cmd/client.go describes the exchange."""

import codecs
import contextlib
import io
import json
import subprocess
import sys
import tempfile
import threading
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, cast

from etasim._binary import binary

EXIT_STOPPED = 75
STOP = b"\x03\n"
OUTCOME_MARK = "\x1e"


class Error(Exception):
    """A mistake, or a run that failed. The message is the command line's.

    `status` is the exit status: 2 for bad input and 1 for a failure. `folder` is that of the
    run, if it had begun.
    """

    def __init__(self, message: str, status: int = 2, folder: Path | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.folder = folder


class Stopped(Error):
    """A run has stopped early, at `max_time` or a signal, and can be resumed."""


@dataclass
class Command:
    """A command line."""

    name: str
    arguments: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    # TOML that the argument "-" stands for.
    experiment: str = ""
    # Whether to show a bar and the run's notes. None shows them where someone is watching.
    progress: bool | None = False
    # What to call files that stand for Python's values, in messages.
    names: dict[str, str] = field(default_factory=dict)

    def add_flags(self, **flags: object) -> None:
        """Add those that are not None, with hyphens for underscores."""
        self.flags += [f"--{name.replace('_', '-')}={value}" for name, value in flags.items() if value is not None]


@dataclass
class Outcome:
    """What a command has left."""

    folder: Path
    output: bytes


def is_watched() -> bool:
    """Tell whether stderr is a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Process:
    """A running command. It stops when its standard input closes, so it cannot outlive Python."""

    def __init__(self, command: Command, stdout: IO[bytes] | int) -> None:
        self._shown = is_watched() if command.progress is None else command.progress
        self._command = command
        self._directory = Path.cwd()
        self._messages = ""
        self._ended = threading.Event()
        try:
            # In a group of its own, it gets Ctrl-C only by way of stop.
            self._child = subprocess.Popen(
                [binary(), "client"],
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=subprocess.PIPE,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise Error(f"cannot start {binary()}: {error.strerror}") from error
        self.stdin = cast(IO[bytes], self._child.stdin)
        self.stdout = cast(io.BufferedReader, self._child.stdout)
        threading.Thread(target=self._read_messages, daemon=True).start()
        arguments = [command.name, *command.flags, "--", *command.arguments]
        request = {"arguments": arguments, "experiment": command.experiment, "bar": self._shown}
        self.send(json.dumps(request).encode() + b"\n")

    def send(self, message: bytes) -> None:
        """Write to the command. If it has ended, `wait` says why."""
        try:
            self.stdin.write(message)
            self.stdin.flush()
        except OSError:
            self._ended.wait()

    def _read_messages(self) -> None:
        """Keep all of stderr, and show what comes before the outcome."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        pieces = []
        shown = self._shown
        try:
            with cast(io.BufferedReader, self._child.stderr) as stream:
                while chunk := stream.read1():
                    pieces.append(decoder.decode(chunk))
                    text, mark, _ = pieces[-1].partition(OUTCOME_MARK)
                    if shown:
                        print(text, end="", file=sys.stderr, flush=True)
                    shown = shown and not mark
        finally:
            self._messages = "".join(pieces)
            self._ended.set()

    def _await_end(self) -> int:
        # Without a timeout, Windows would not let Ctrl-C through.
        while not self._ended.wait(0.1):
            pass
        status = self._child.wait()
        for stream in filter(None, [self.stdin, self.stdout]):
            with contextlib.suppress(OSError):
                stream.close()
        return status

    def stop(self) -> None:
        """Have the command checkpoint and end. Another interrupt kills it."""
        try:
            # The bytes matter if a forked Python holds the pipe open too.
            with contextlib.suppress(OSError, ValueError), self.stdin:
                self.stdin.write(STOP)
            self._await_end()
        finally:
            self._child.kill()
            self._child.wait()

    def wait(self) -> Path:
        """Wait for the end, and return the folder that the command wrote. An interrupt stops it."""
        try:
            status = self._await_end()
        except BaseException as interrupt:
            self.stop_for(interrupt)
            raise
        outcome = self._outcome()
        for warning in outcome.get("warnings") or []:
            warnings.warn(warning, stacklevel=4)
        folder = self._directory / outcome["folder"] if outcome.get("folder") else None
        if status == 0:
            return folder or self._directory
        message = outcome.get("error") or f"etasim ended with the status {status}\n{self._messages[-4000:]}"
        raise (Stopped if status == EXIT_STOPPED else Error)(message, status, folder)

    def stop_for(self, interrupt: BaseException) -> None:
        """Stop, and note on the exception how to go on."""
        self.stop()
        if self._child.returncode == EXIT_STOPPED:
            folder = self._outcome()["folder"]
            call = {"step": f"etasim.resume_loop({folder!r})", "sweep": "the same call"}.get(self._command.name)
            interrupt.add_note(f"stopped early; {call or f'etasim.resume({folder!r})'} goes on from there")

    def _outcome(self) -> dict[str, Any]:
        _, mark, text = self._messages.rpartition(OUTCOME_MARK)
        for path, name in self._command.names.items():
            text = text.replace(json.dumps(path, ensure_ascii=False)[1:-1], name)
        outcome: dict[str, Any] = json.loads(text) if mark else {}
        return outcome


def call(command: Command) -> Outcome:
    """Run a command to its end."""
    with tempfile.TemporaryFile() as output:
        folder = Process(command, output).wait()
        output.seek(0)
        return Outcome(folder, output.read())
