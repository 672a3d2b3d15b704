"""However Python ends, the simulator ends with it, and leaves a run that can be resumed."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import etasim

ENDLESS = "'cuba', set={'duration': '100000s'}, out='run', workers=1"
SCRIPTS = {
    "run": f"etasim.run({ENDLESS}, checkpoint_every='50ms')",
    "long step": f"etasim.loop({ENDLESS}, checkpoint_every='50ms').step('100000s')",
    "idle loop": f"loop = etasim.loop({ENDLESS}, checkpoint_every='50ms'); loop.step('5ms'); time.sleep(600)",
}


def await_summary(wanted):
    for _ in range(3000):
        path = Path("run/summary.json")
        if path.exists() and wanted(summary := json.loads(path.read_text())):
            return summary
        time.sleep(0.02)
    pytest.fail("the run did not get there")


@pytest.mark.skipif(sys.platform == "win32", reason="sends Unix signals")
@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_the_run_stops_with_python(script, ending):
    # A job in the background inherits a SIGINT that is ignored.
    start = "import etasim, signal, time; signal.signal(signal.SIGINT, signal.default_int_handler); "
    with subprocess.Popen([sys.executable, "-c", start + SCRIPTS[script]], stderr=subprocess.PIPE, text=True) as python:
        try:
            await_summary(lambda summary: summary["simulated_seconds"] > 0)
        finally:
            python.send_signal(getattr(signal, ending))
        message = python.communicate(timeout=60)[1]
    if ending == "SIGINT":
        assert "KeyboardInterrupt" in message
        assert etasim.open("run").summary["status"] == "stopped"
    summary = await_summary(lambda summary: summary["status"] == "stopped")

    time.sleep(0.2)  # for the process to let go of the folder
    longer = {"duration": f"{round(1000 * summary['simulated_seconds']) + 10}ms"}
    assert (
        etasim.resume("run", set=longer).summary["populations"] == etasim.run("cuba", set=longer).summary["populations"]
    )


def test_max_time_raises_with_the_folder():
    with pytest.raises(etasim.Stopped) as raised:
        etasim.run("cuba", set={"duration": "100000s"}, max_time="100ms")
    run = etasim.open(raised.value.folder)
    assert run.summary["status"] == "stopped"
    with pytest.raises(etasim.Error, match="unfinished"):
        run.to_neo()
