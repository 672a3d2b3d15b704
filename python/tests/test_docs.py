import re
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("page", ["python.md", "stepping.md"])
def test_a_guide_runs_from_top_to_bottom(page):
    blocks = re.findall(r"^```(python|toml)\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)
    names = {}
    for language, code in blocks:
        if language == "toml":
            Path("task.toml").write_text(code)
        else:
            exec(code, names)
    assert "etasim" in names
