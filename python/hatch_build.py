"""Builds the simulator into the wheel. GOOS and GOARCH choose the platform, as for Go."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so one wheel serves every Linux. Go 1.26 needs macOS 12.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class BuildBinary(BuildHookInterface[Any]):
    """Adds the binary and its notices to the package."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Build for the platform that Go is set to, and tag the wheel with it."""
        repository = Path(self.root).parent
        if shutil.which("go") is None or not (repository / "go.mod").exists():
            raise RuntimeError("building etasim takes Go and the whole repository; a released wheel needs neither")
        system, machine = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split()
        platform = PLATFORM_TAGS.get(f"{system}/{machine}")
        if platform is None:
            raise RuntimeError(f"there is no wheel for {system}/{machine} (have: {', '.join(PLATFORM_TAGS)})")

        self.scratch = tempfile.TemporaryDirectory()
        # An editable install runs the package where it is.
        folder = Path(self.root, "src/etasim/bin") if version == "editable" else Path(self.scratch.name)
        binary = folder / ("etasim.exe" if system == "windows" else "etasim")
        command = ["go", "build", "-ldflags=-s -w", "-o", str(binary), "./cmd/etasim"]
        subprocess.run(command, cwd=repository, env=os.environ | {"CGO_ENABLED": "0"}, check=True)

        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"
        build_data["extra_metadata"][str(repository / "cmd/internal/notices/NOTICES.txt")] = "NOTICES.txt"
        if version != "editable":
            build_data["force_include"][str(binary)] = f"etasim/bin/{binary.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """Remove the binary that is now in the wheel."""
        self.scratch.cleanup()
