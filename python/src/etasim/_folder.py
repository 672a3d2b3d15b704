"""What runs, sweeps and comparisons share: a folder with tables, figures and a report."""

import html
import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from etasim._experiment import AnyPath
from etasim._process import Error


@dataclass(frozen=True)
class Figure:
    """An SVG file. It shows in a notebook."""

    path: Path

    def save(self, path: AnyPath) -> None:
        """Copy the file."""
        shutil.copyfile(self.path, path)

    def _repr_svg_(self) -> str:
        return self.path.read_text(encoding="utf-8")


@dataclass(frozen=True)
class Report:
    """A page that needs no other file. It shows in a notebook."""

    path: Path

    def _repr_html_(self) -> str:
        page = html.escape(self.path.read_text(encoding="utf-8"))
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 80vh; border: 0"></iframe>'


class Folder:
    """Results on disk. Each access reads them anew."""

    def __init__(self, folder: AnyPath) -> None:
        self.folder = Path(folder).absolute()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"

    def __fspath__(self) -> str:
        return str(self.folder)

    def _table_files(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.folder.glob("*")) if path.suffix in {".csv", ".parquet"}}

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return list(self._table_files())

    def table(self, name: str) -> pd.DataFrame:
        """Read a table, such as "test", "progress" or a recording."""
        path = self._table_files().get(name)
        if path is None and (self.folder / f"{name}.parts").exists():
            raise Error(f"the recording {name!r} is in pieces until its run ends; resume {self.folder}")
        if path is None:
            raise Error(f"{self.folder} has no table {name!r} (have: {', '.join(self.tables)})")
        if path.suffix == ".parquet":
            return pd.read_parquet(path)
        # Only an empty cell is missing. An arm may be called "None".
        return pd.read_csv(path, keep_default_na=False, na_values=[""], float_precision="round_trip")

    @property
    def figures(self) -> dict[str, Figure]:
        """The figures of the report, by name."""
        return {path.stem: Figure(path) for path in sorted(self.folder.glob("figures/*.svg"))}

    @property
    def report(self) -> Report:
        """The report."""
        return Report(self._file("report.html"))

    def _file(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            raise Error(f"{self.folder} has no {name}")
        return path
