"""Run folders and sweep folders."""

import io
import json
import tempfile
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from etasim._data import TEXT_MARK, Data, Stimuli, add_data, as_file
from etasim._experiment import AnyPath, Settings, set_flags
from etasim._folder import Folder
from etasim._process import Command, call
from etasim._recordings import part_columns, read_recordings

if TYPE_CHECKING:
    import neo


class Run(Folder):
    """A run folder. `etasim.run` and `etasim.open` return one."""

    @property
    def summary(self) -> dict[str, Any]:
        """The status and results: summary.json."""
        summary: dict[str, Any] = json.loads(self._file("summary.json").read_bytes())
        return summary

    @property
    def experiment(self) -> dict[str, Any]:
        """The experiment with every key resolved. `etasim.run` takes it."""
        return tomllib.loads(self._file("experiment.toml").read_text(encoding="utf-8"))

    @property
    def weights(self) -> dict[str, npt.NDArray[Any]]:
        """The arrays of weights.npz. That of a dense projection is [pre, post]."""
        with np.load(self._file("weights.npz")) as archive:
            return {name: archive[name] for name in archive.files if not name.startswith("data/")}

    def table(self, name: str) -> pd.DataFrame:
        """Read a table, such as "test", "progress" or a recording. With arms, a recording has all seeds and arms."""
        parts = {table: part_columns(table) for table in self.tables if table.startswith(f"{name}.seed")}
        if not parts:
            return super().table(name)
        tables = [
            Folder.table(self, table).assign(**dict(parts[table])) for table in sorted(parts, key=parts.__getitem__)
        ]
        return pd.concat(tables, ignore_index=True)

    def surprises(
        self, stimuli: AnyPath | Stimuli, *, set: Settings | None = None, workers: int | None = None
    ) -> pd.DataFrame:
        """Return the table of `etasim predict`: each stimulus' label, and its surprise under every class."""
        with tempfile.TemporaryDirectory() as scratch:
            command = Command("predict", [str(self.folder), as_file(stimuli, Path(scratch, "stimuli"))])
            command.flags = set_flags(set)
            command.names = {str(path): "<stimuli>" for path in Path(scratch).iterdir()}
            command.add_flags(workers=workers)
            output = call(command).output
        table = pd.read_csv(io.BytesIO(output), keep_default_na=False, dtype={"label": str})
        names = self.summary.get("class_names", [])
        were_text = Path(self.experiment["data"].get("path", "")).stem.endswith(TEXT_MARK)
        classes = np.array(names) if were_text else typed_labels(names)
        table["label"] = classes[table["class"]] if names else table["class"]
        return table.astype({name: np.float32 for name in table.columns if name.startswith("surprise.")})

    def predict(
        self, stimuli: AnyPath | Stimuli, *, set: Settings | None = None, workers: int | None = None
    ) -> "npt.NDArray[Any] | pd.Series[Any]":
        """Return a label for each row. For images and spike events, return them as a Series by file or by trial."""
        table = self.surprises(stimuli, set=set, workers=workers)
        for name in ["file", "trial"]:
            if name in table:
                return table.set_index(name)["label"]
        return table["label"].to_numpy()

    def test(
        self,
        *,
        set: Settings | None = None,
        out: AnyPath | None = None,
        data: Data | None = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> "Run":
        """Test the weights without training, into a new run. With data, on all of its rows."""
        command = Command("test", [str(self.folder)], set_flags(set), progress=progress)
        add_data(command, self.folder / "experiment.toml", set or {}, data, data, out)
        command.add_flags(out=out, workers=workers)
        return Run(call(command).folder)

    def to_neo(self, *recordings: str) -> "neo.Block":
        """Return the named recordings, or all, as a Neo block with a segment for each trial."""
        from etasim._neo import to_block

        return to_block(self.summary, read_recordings(self, recordings))

    def to_nwb(self, path: AnyPath, *recordings: str) -> None:
        """Write the named recordings, or all, as a new NWB file."""
        from etasim._nwb_write import write

        write(Path(path), self.folder, self.summary, read_recordings(self, recordings))


def typed_labels(names: list[str]) -> npt.NDArray[Any]:
    """Return the names of classes as truth values or numbers if all are spelled so, and otherwise as text."""
    if [name.lower() for name in names] == ["false", "true"]:
        return np.array([False, True])
    try:
        numbers = [json.loads(name) for name in names]  # which refuses 01
    except ValueError:
        return np.array(names)
    return np.array(numbers if all(type(number) in {int, float} for number in numbers) else names)


class Sweep(Folder):
    """A sweep's folder. `etasim.sweep` returns one, and `Sweep(folder)` opens one."""

    @property
    def results(self) -> pd.DataFrame:
        """A row for each point, with the keys that vary and the measures."""
        return self.table("results")

    def run(self, point: int) -> Run:
        """Return the run of a point, by its number in the results."""
        return Run(self._file(f"points/{point:05d}"))
