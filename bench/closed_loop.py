"""Time a closed loop from Python: 1,000 neurons of the preset cuba, read and driven every millisecond.

usage: closed_loop.py etasim|brian2|brian2-run [STEPS]

In each step a controller reads every neuron's spikes, and sets every neuron's drive. `brian2` has it in a
network operation within one run of Cython code, which is Brian2's quickest way. `brian2-run` calls run for each step.
It prints one JSON line. Building and compiling are not counted.
"""

import json
import sys
import tempfile
import time

import numpy as np
import numpy.typing as npt

NEURONS = 1000
EXCITATORY = 800
PROBABILITY = 0.08  # so that each has as many synapses as in cuba


class Controller:
    """Holds each neuron at 10 Hz."""

    def __init__(self) -> None:
        self.drive = np.zeros(NEURONS, np.float32)
        self.spikes = 0.0

    def __call__(self, spikes: npt.NDArray[np.float32]) -> npt.NDArray[np.float32]:
        self.spikes += float(spikes.sum())
        self.drive += 0.01 * (0.01 - spikes)
        return self.drive


def with_etasim(steps: int, control: Controller) -> dict[str, float]:
    import etasim

    settings: dict[str, object] = {"duration": "3600s", "record": {}}
    for name, size in {"exc": EXCITATORY, "inh": NEURONS - EXCITATORY}.items():
        settings[f"population.{name}.size"] = size
        settings[f"input.{name}_drive"] = {"kind": "activity", "size": size}
        settings[f"output.{name}"] = {"population": name}
        settings[f"projection.{name}_drive"] = {
            "from": f"{name}_drive",
            "to": name,
            "connect": {"kind": "one-to-one"},
            "weight": 1,
        }
        for target in ["exc", "inh"]:
            settings[f"projection.{name}_{target}.connect.probability"] = PROBABILITY
    with tempfile.TemporaryDirectory() as out, etasim.loop("cuba", set=settings, out=out) as loop:
        drive = control.drive
        start = time.perf_counter()
        for _ in range(steps):
            spikes = loop.step("1ms", exc_drive=drive[:EXCITATORY], inh_drive=drive[EXCITATORY:])
            drive = control(np.concatenate([spikes["exc"], spikes["inh"]]))
        seconds = time.perf_counter() - start
        simulating = loop.finish().summary["run_seconds"]
    return {"step_us": 1e6 * seconds / steps, "simulating_us": 1e6 * simulating / steps}


def with_brian2(steps: int, control: Controller, in_one_run: bool) -> dict[str, float]:
    import brian2 as b

    b.prefs.codegen.target = "cython"
    cells = b.NeuronGroup(
        NEURONS,
        """dv/dt = (exc + inh - (v + 49*mV)) / (20*ms) + drive * 125*Hz * 10*mV : volt (unless refractory)
           dexc/dt = -exc / (5*ms) : volt
           dinh/dt = -inh / (10*ms) : volt
           drive : 1
           fired : 1""",
        threshold="v > -50*mV",
        reset="v = -60*mV; fired += 1",
        refractory=5 * b.ms,
        method="exact",
    )
    cells.v = "-60*mV + 10*mV*rand()"
    wiring = [
        b.Synapses(cells[:EXCITATORY], cells, on_pre="exc += 1.62*mV"),
        b.Synapses(cells[EXCITATORY:], cells, on_pre="inh -= 9*mV"),
    ]
    for synapses in wiring:
        synapses.connect(p=PROBABILITY)
    # The bare arrays spare Brian2 its checks of units.
    drives, counts = (cells.variables[name].get_value() for name in ["drive", "fired"])

    def close_loop() -> None:
        drives[:] = control(counts)
        counts[:] = 0

    network = b.Network(cells, *wiring)
    network.run(0 * b.ms)
    if in_one_run:
        network.add(b.NetworkOperation(close_loop, dt=1 * b.ms))
        network.run(steps * b.ms)
        return {"step_us": 1e6 * b.device._last_run_time / steps}
    start = time.perf_counter()
    for _ in range(steps):
        network.run(1 * b.ms)
        close_loop()
    return {"step_us": 1e6 * (time.perf_counter() - start) / steps}


def main() -> None:
    simulator = sys.argv[1]
    steps = int(sys.argv[2]) if len(sys.argv) > 2 else 10_000
    control = Controller()
    times = with_etasim(steps, control) if simulator == "etasim" else with_brian2(steps, control, simulator == "brian2")
    results = {**times, "rate_hz": control.spikes / NEURONS / (steps / 1000)}
    print(json.dumps({"simulator": simulator} | {name: round(value, 1) for name, value in results.items()}))


if __name__ == "__main__":
    main()
