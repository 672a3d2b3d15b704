"""Writes arrays and DataFrames as the files that the simulator reads."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

from etasim._experiment import AnyPath, Settings
from etasim._process import Error

MAX_CLASSES = 10_000

# A row for each stimulus.
Stimuli: TypeAlias = npt.ArrayLike | pd.DataFrame
# A table with a column of labels, or stimuli and their labels.
Data: TypeAlias = pd.DataFrame | tuple[Stimuli, npt.ArrayLike]


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write the columns as Parquet. The index is no data."""
    try:
        table.rename(columns=str).to_parquet(path, index=False, compression=None)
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
        return array.astype(float) if array.dtype == object else array
    except (ValueError, TypeError) as error:
        raise Error(f"the stimuli are no array of numbers: {error}") from error


def keep(folder: Path, suffix: str, write: Callable[[Path], None]) -> Path:
    """Write a file that is named by its content, so that it never replaces another run's."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch, f"data{suffix}")
        write(path)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return path.replace(folder / f"{digest[:16]}{suffix}")


def data_settings(data: Data | None, test: Data | None, settings: Settings | None, out: AnyPath | None) -> Settings:
    """Store data for a run, and return the settings with those that name it.

    The files stay, because resuming and testing the run read them again.
    """
    settings = settings or {}
    if data is None:
        if test is not None:
            raise Error("test_data needs data; to test a trained network on other data, use Run.test")
        return settings
    if clashes := [key for key in settings if key.lower() in {"data", "data.path"}]:
        raise Error(f"data does not go with a setting of {clashes[0]}, which would replace it")
    folder = Path(out or "runs", "data")
    parts = {"train": data} if test is None else {"train": data, "test": test}
    for part in parts.values():
        if not isinstance(part, pd.DataFrame) and not (isinstance(part, tuple | list) and len(part) == 2):
            raise Error(f"data is a DataFrame or a pair (stimuli, labels), not {type(part).__name__}")
    pairs = {name: part for name, part in parts.items() if not isinstance(part, pd.DataFrame)}
    if len(pairs) == len(parts) and not any(isinstance(x, pd.DataFrame) for x, _ in pairs.values()):
        named = array_settings(pairs, folder)
    else:
        named = table_settings(parts, str(settings.get("data.label", "label")), folder)
    return {**named, **settings}


def array_settings(pairs: dict[str, tuple[Stimuli, npt.ArrayLike]], folder: Path) -> Settings:
    """Store stimuli and labels as a NumPy archive."""
    arrays: dict[str, Any] = {}
    named = any(are_names(np.asarray(labels)) for _, labels in pairs.values())
    for name, (stimuli, labels) in pairs.items():
        arrays[f"x_{name}"] = numbers(stimuli)
        values = np.asarray(labels)
        arrays[f"y_{name}"] = np.where(pd.isna(values), "", values.astype(str)) if named else values
    return {"data.kind": "npz", "data.path": keep(folder, ".npz", lambda path: np.savez(path, **arrays))}


def are_names(labels: npt.NDArray[Any]) -> bool:
    """Tell whether labels cannot be the numbers of classes, as text, True or -1 cannot. They are stored as text."""
    whole = labels.dtype.kind in "iu" and labels.size > 0
    return labels.dtype.kind in "bOSUT" or (whole and bool(labels.min() < 0 or labels.max() >= MAX_CLASSES))


def table_settings(parts: dict[str, Data], label: str, folder: Path) -> Settings:
    """Store tables as Parquet."""
    settings: dict[str, object] = {"data.kind": "csv"}
    if not isinstance(parts["train"], pd.DataFrame):
        settings["data.label"] = label
    for key, part in zip(["data.path", "data.test_path"], parts.values(), strict=False):
        settings[key] = keep(folder, ".parquet", partial(write_table, labelled_table(part, label)))
    return settings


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
