import numpy as np
import pytest
from conftest import TWO_CHOICE

import etasim


def trial(loop, pieces=1):
    rates = np.linspace(0, 40, 100)
    spikes = sum(loop.step(f"{200 / pieces}ms", cue=rates)["left"] for _ in range(pieces))
    loop.step("1s", cue=0, dopamine=1)
    return spikes


def test_pieces_a_detour_and_a_stop_equal_one_go():
    with etasim.loop(TWO_CHOICE) as loop:
        assert (loop.inputs, loop.outputs) == ({"cue": 100, "dopamine": 1}, {"left": 20, "right": 20})
        want = [trial(loop) for _ in range(3)]
    assert loop.run.summary["simulated_seconds"] == 3.6
    assert loop.run.summary["populations"]["left"]["spikes"] >= np.sum(want) > 0

    other = etasim.loop(TWO_CHOICE)
    got = [trial(other, pieces=200)]
    other.save("state")
    trial(other)
    other.restore("state")
    assert other.time_ms == 1200
    got.append(trial(other, pieces=8))
    other.stop()
    assert other.run.summary["status"] == "stopped"
    with etasim.resume_loop(other.run) as resumed:
        got.append(trial(resumed))
    assert np.array_equal(got, want)
    assert resumed.run.summary["weights_sha256"] == loop.run.summary["weights_sha256"]


def test_a_loop_goes_on_after_a_mistake():
    with etasim.loop(TWO_CHOICE, set={"duration": "1s"}) as loop:
        for word, time, inputs in [
            ("3 values", "1ms", {"cue": [1, 2, 3]}),
            ("0 values", "1ms", {"cue": []}),
            ("NaN", "1ms", {"dopamine": np.nan}),
            ("cue", "1ms", {"que": np.ones(100_000)}),
            ("number", "1ms", {"cue": "loud"}),
            ("unit", 1, {}),
            ("duration", "2s", {}),
        ]:
            with pytest.raises(etasim.Error, match=word):
                loop.step(time, **inputs)
        assert loop.step("1s", cue=20)["right"].shape == (20,)
    with pytest.raises(etasim.Error, match="ended"):
        loop.step("1ms")


def test_a_network_that_fails_or_cannot_start_says_why():
    with pytest.raises(etasim.Error, match="duration"):
        etasim.loop("mnist")
    with pytest.raises(etasim.Error, match="etasim step"):
        etasim.run(TWO_CHOICE)
    loop = etasim.loop(TWO_CHOICE, set={"population.left.max_rate": "1Hz"})
    with pytest.raises(etasim.Error, match="left") as raised:
        loop.step("1s", cue=[100] * 100)
    assert raised.value.status == 1
    assert loop.run.summary["status"] == "failed"
