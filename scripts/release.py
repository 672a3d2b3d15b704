"""Builds what a release holds: for each platform an archive with the stripped binary, and a wheel.

usage: python scripts/release.py [--out DIR] [SYSTEM/MACHINE ...]

It needs Go and hatchling. Each archive and wheel has the third-party notices, and SHA256SUMS lists them all.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
TARGETS = ["linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"]


def build_wheel(system: str, machine: str, out: Path) -> Path:
    """Build one platform's wheel, and with it the binary."""
    # With -trimpath the binary holds no path of this machine, and is the same wherever it is built.
    flags = f"{os.environ.get('GOFLAGS', '')} -trimpath"
    environment = os.environ | {"GOOS": system, "GOARCH": machine, "GOFLAGS": flags}
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={scratch}"]
        subprocess.run(command, cwd=REPOSITORY / "python", env=environment, check=True)
        (wheel,) = Path(scratch).iterdir()
        return Path(shutil.move(wheel, out / wheel.name))


def build_archive(wheel: Path, system: str, name: str) -> Path:
    """Pack the wheel's binary for those who use no Python."""
    binary = "etasim.exe" if system == "windows" else "etasim"
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(wheel) as contents:
        folder = Path(scratch, name)
        shutil.copytree(REPOSITORY / "docs", folder / "docs")
        for file in ["README.md", "CHANGELOG.md", "cmd/internal/notices/NOTICES.txt"]:
            shutil.copy(REPOSITORY / file, folder)
        (folder / binary).write_bytes(contents.read(f"etasim/bin/{binary}"))
        (folder / binary).chmod(0o755)
        kind = "zip" if system == "windows" else "gztar"
        return Path(shutil.make_archive(str(wheel.parent / name), kind, scratch, name))


def main() -> None:
    """Build every target, and list the checksums as `sha256sum --check` reads them."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=REPOSITORY / "dist")
    parser.add_argument("targets", nargs="*", default=TARGETS)
    options = parser.parse_args()
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    version = tomllib.loads((REPOSITORY / "python/pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]

    sums = ""
    for target in options.targets:
        system, _, machine = target.partition("/")
        wheel = build_wheel(system, machine, out)
        for path in [wheel, build_archive(wheel, system, f"etasim-{version}-{system}-{machine}")]:
            print(path)
            sums += f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n"
    (out / "SHA256SUMS").write_text(sums, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
