"""Writes arrays and DataFrames as the files that the simulator reads."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

from etasim._experiment import AnyPath, Settings, Source, command_for, set_flags
from etasim._process import Command, Error, call

MAX_CLASSES = 10_000
# Ends the name of stored data whose labels are strings, so that "7" is not predicted as 7.
TEXT_MARK = "-text"

# A row for each stimulus.
Stimuli: TypeAlias = npt.ArrayLike | pd.DataFrame
# A table with a column of labels, or stimuli and their labels.
Data: TypeAlias = pd.DataFrame | tuple[Stimuli, npt.ArrayLike]


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write the columns as Parquet. The index is no data."""
    for name, dtype in table.dtypes.items():
        if dtype.kind in "mM":
            raise Error(f"the column {name!r} has dates or spans of time; turn it into numbers in a unit, or drop it")
    try:
        table.rename(columns=str).to_parquet(
            path, index=False, compression=None, use_dictionary=False, write_statistics=False
        )
    except (ValueError, TypeError) as error:
        raise Error(f"cannot store the table: {error}") from error


def as_file(value: AnyPath | Stimuli, stem: Path) -> str:
    """Return a path as it is, and write anything else beside the stem."""
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, pd.DataFrame):
        write_table(value, stem.with_suffix(".parquet"))
        return str(stem.with_suffix(".parquet"))
    np.save(stem, numbers(value))
    return str(stem.with_suffix(".npy"))


def numbers(stimuli: Stimuli) -> npt.NDArray[Any]:
    """Return an array, which must not hold objects, as the simulator reads no pickle."""
    try:
        array = np.asarray(stimuli)
        if isinstance(stimuli, np.ma.MaskedArray):  # what is masked is missing, and is refused as such
            array = np.where(stimuli.mask, np.nan, array)
        return array.astype(float) if array.dtype.kind in "OSUT" else array
    except (ValueError, TypeError) as error:
        raise Error(f"the stimuli are no array of numbers, table, or one path: {error}") from error


def keep(folder: Path, suffix: str, text_labels: bool, write: Callable[[Path], None]) -> Path:
    """Write a file that is named by its content, so that it never replaces another run's."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch, f"data{suffix}")
        write(path)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return path.replace(folder / f"{digest[:16]}{TEXT_MARK if text_labels else ''}{suffix}")


def add_data(
    command: Command, source: Source, settings: Settings, data: Data | None, test: Data | None, out: AnyPath | None
) -> None:
    """Store data for a command, in place of the source's. The command's own settings still come last.

    The files stay, because resuming and testing the run read them again.
    """
    if data is None:
        if test is not None:
            raise Error("test_data needs data; to test a trained network on other data, use Run.test")
        return
    if clashes := [key for key in settings if key.lower() in {"data", "data.path"}]:
        raise Error(f'data does not go with a setting of {clashes[0]}, which would replace it; set "data.KEY" instead')
    parts = {"train": data} if test is None else {"train": data, "test": test}
    for part in parts.values():
        if not isinstance(part, pd.DataFrame) and not (isinstance(part, tuple | list) and len(part) == 2):
            raise Error(
                f"data is a DataFrame or a pair (stimuli, labels), not {type(part).__name__}; "
                'for a file or a folder, set "data.kind" and "data.path"'
            )
    pairs = {name: part for name, part in parts.items() if not isinstance(part, pd.DataFrame)}
    are_arrays = len(pairs) == len(parts) and not any(isinstance(x, pd.DataFrame) for x, _ in pairs.values())

    question = command_for("data", source, None)
    question.add_flags(kind="npz" if are_arrays else settings.get("data.kind"), test=command.name == "test")
    table = json.loads(call(question).output)

    folder = Path(out or "runs", "data")
    files: dict[str, object] = {"data.kind": table["kind"]}
    if are_arrays:
        files["data.path"] = keep_arrays(pairs, folder)
    else:
        label = str(settings.get("data.label", table["label"]))
        for key, part in zip(["data.path", "data.test_path"], parts.values(), strict=False):
            files[key] = keep_table(labelled_table(part, label), label, folder)
    kept = [f"--set=data={{{', '.join(table['keys'])}}}"] if table["keys"] else []
    command.flags = [*kept, *set_flags(files), *command.flags]
    for key, name in {"data.test_path": "test_data", "data.path": "data"}.items():
        if key in files:
            command.names[os.path.abspath(str(files[key]))] = f"<{name}>"


def keep_arrays(pairs: dict[str, tuple[Stimuli, npt.ArrayLike]], folder: Path) -> Path:
    """Store stimuli and labels as a NumPy archive."""
    arrays: dict[str, Any] = {}
    named = any(are_names(np.asarray(labels)) for _, labels in pairs.values())
    for name, (stimuli, labels) in pairs.items():
        arrays[f"x_{name}"] = numbers(stimuli)
        values = np.asarray(labels)
        arrays[f"y_{name}"] = np.where(pd.isna(values), "", values.astype(str)) if named else values
    return keep(folder, ".npz", is_text(pairs["train"][1]), lambda path: np.savez(path, **arrays))


def keep_table(table: pd.DataFrame, label: str, folder: Path) -> Path:
    """Store a table as Parquet."""
    text_labels = any(str(name).lower() == label.lower() and is_text(column) for name, column in table.items())
    return keep(folder, ".parquet", text_labels, partial(write_table, table))


def is_text(labels: npt.ArrayLike) -> bool:
    """Tell whether labels are strings."""
    return pd.api.types.infer_dtype(np.ravel(labels)) == "string"


def are_names(labels: npt.NDArray[Any]) -> bool:
    """Tell whether labels cannot be the numbers of classes, as text, True or -1 cannot. They are stored as text."""
    whole = labels.dtype.kind in "iu" and labels.size > 0
    return labels.dtype.kind in "bOSUT" or (whole and bool(labels.min() < 0 or labels.max() >= MAX_CLASSES))


def labelled_table(part: Data, label: str) -> pd.DataFrame:
    """Return a table with its labels in a column. They go by position, not by index."""
    if isinstance(part, pd.DataFrame):
        return part
    stimuli, labels = part
    if not isinstance(stimuli, pd.DataFrame):
        raise Error("data and test_data must both be tables, or both be arrays")
    values = np.asarray(labels)
    if values.shape != (len(stimuli),):
        raise Error(f"the labels have shape {values.shape}; want one for each of the {len(stimuli)} rows")
    if isinstance(labels, pd.Series) and labels.name in stimuli.columns:
        raise Error(f"the labels' column {labels.name!r} is among the stimuli too; drop it from them")
    return stimuli.assign(**{label: values})
