"""Time Brian2's compiled C++ mode on the networks of the presets of these names.

usage: brian2_networks.py cuba|brunel|coba|cobahh|vogels SIMULATED_SECONDS [THREADS]

Prints one JSON line. `run_s` is the simulation loop alone (no code generation,
compiling or wiring); `total_s` is what a user waits for.
"""
import json
import sys
import tempfile
import time

import brian2 as b
from brian2 import Hz, ms, mV, nS, second


def cuba() -> tuple[b.NeuronGroup, list[b.BrianObject]]:
    cells = b.NeuronGroup(
        4000,
        """dv/dt = (exc + inh - (v + 49*mV)) / (20*ms) : volt (unless refractory)
           dexc/dt = -exc / (5*ms) : volt
           dinh/dt = -inh / (10*ms) : volt""",
        threshold="v > -50*mV", reset="v = -60*mV", refractory=5 * ms, method="exact")
    cells.v = "-60*mV + 10*mV*rand()"
    wiring = [b.Synapses(cells[:3200], cells, on_pre="exc += 1.62*mV"),
              b.Synapses(cells[3200:], cells, on_pre="inh -= 9*mV")]
    for synapses in wiring:
        synapses.connect(p=0.02)
    return cells, wiring


def brunel() -> tuple[b.NeuronGroup, list[b.BrianObject]]:
    cells = b.NeuronGroup(
        12500, "dv/dt = -v / (20*ms) : volt (unless refractory)",
        threshold="v > 20*mV", reset="v = 10*mV", refractory=2 * ms, method="exact")
    wiring = [b.Synapses(cells[:10000], cells, on_pre="v += 0.1*mV", delay=1.5 * ms),
              b.Synapses(cells[10000:], cells, on_pre="v -= 0.5*mV", delay=1.5 * ms)]
    wiring[0].connect(i="k for k in sample(N_pre, size=1000)")
    wiring[1].connect(i="k for k in sample(N_pre, size=250)")
    return cells, wiring + [b.PoissonInput(cells, "v", 1000, 20 * Hz, 0.1 * mV)]


CONDUCTANCES = """
    synaptic = exc*(0*mV - v) + inh*(-80*mV - v) : amp
    dexc/dt = -exc / (5*ms) : siemens
    dinh/dt = -inh / (10*ms) : siemens"""


def conductance_cells(size: int) -> b.NeuronGroup:
    cells = b.NeuronGroup(
        size, "dv/dt = (10*nS*(-60*mV - v) + synaptic + 200*pA) / (200*pF) : volt (unless refractory)" + CONDUCTANCES,
        threshold="v > -50*mV", reset="v = -60*mV", refractory=5 * ms, method="euler")
    cells.v = "-60*mV + 10*mV*rand()"
    return cells


def brette_wiring(cells: b.NeuronGroup) -> list[b.BrianObject]:
    wiring = [b.Synapses(cells[:3200], cells, on_pre="exc += 6*nS"),
              b.Synapses(cells[3200:], cells, on_pre="inh += 67*nS")]
    for synapses in wiring:
        synapses.connect(p=0.02)
    return wiring


def coba() -> tuple[b.NeuronGroup, list[b.BrianObject]]:
    cells = conductance_cells(4000)
    return cells, brette_wiring(cells)


def cobahh() -> tuple[b.NeuronGroup, list[b.BrianObject]]:
    cells = b.NeuronGroup(
        4000,
        """dv/dt = (10*nS*(-60*mV - v) + sodium + potassium + synaptic) / (200*pF) : volt
           sodium = 20*uS * m**3 * h * (50*mV - v) : amp
           potassium = 6*uS * n**4 * (-90*mV - v) : amp
           u = v/mV + 63 : 1
           dm/dt = (1.28/exprel((13 - u)/4) * (1 - m) - 1.4/exprel((u - 40)/5) * m) / ms : 1
           dh/dt = (0.128*exp((17 - u)/18) * (1 - h) - 4/(1 + exp((40 - u)/5)) * h) / ms : 1
           dn/dt = (0.16/exprel((15 - u)/5) * (1 - n) - 0.5*exp((10 - u)/40) * n) / ms : 1""" + CONDUCTANCES,
        threshold="v > -20*mV", refractory=3 * ms, method="exponential_euler")
    cells.v, cells.exc, cells.inh = "-65*mV + 5*mV*randn()", "40*nS + 15*nS*randn()", "200*nS + 120*nS*randn()"
    return cells, brette_wiring(cells)


def vogels() -> tuple[b.NeuronGroup, list[b.BrianObject]]:
    cells = conductance_cells(10000)
    plastic = b.Synapses(
        cells[8000:], cells[:8000],
        """w : siemens
           dsent/dt = -sent / (20*ms) : 1 (event-driven)
           dfired/dt = -fired / (20*ms) : 1 (event-driven)""",
        on_pre="sent += 1; w = clip(w + 0.01*nS*(fired - 0.12), 0*nS, 100*nS); inh += w",
        on_post="fired += 1; w = clip(w + 0.01*nS*sent, 0*nS, 100*nS)")
    wiring = [b.Synapses(cells[:8000], cells, on_pre="exc += 0.3*nS"),
              b.Synapses(cells[8000:], cells[8000:], on_pre="inh += 3*nS"), plastic]
    for synapses in wiring:
        synapses.connect(p=0.02)
    plastic.w = 0 * nS
    return cells, wiring


NETWORKS = {"cuba": cuba, "brunel": brunel, "coba": coba, "cobahh": cobahh, "vogels": vogels}


def main() -> None:
    name, seconds = sys.argv[1], float(sys.argv[2])
    threads = int(sys.argv[3]) if len(sys.argv) > 3 else 1
    start = time.time()
    with tempfile.TemporaryDirectory() as build:
        b.set_device("cpp_standalone", directory=build)
        b.prefs.devices.cpp_standalone.openmp_threads = threads if threads > 1 else 0
        b.seed(1)
        cells, wiring = NETWORKS[name]()
        spikes = b.SpikeMonitor(cells, record=False)
        b.Network(cells, spikes, *wiring).run(seconds * second)
        print(json.dumps({
            "network": name, "threads": threads, "simulated_s": seconds,
            "run_s": b.device._last_run_time, "total_s": round(time.time() - start, 2),
            "rate_hz": round(int(spikes.num_spikes) / len(cells) / seconds, 2)}))


if __name__ == "__main__":
    main()
