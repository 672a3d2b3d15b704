"""Run each experiment in brian2/ with Brian2, and store what it records beside it.

usage: brian2_reference.py [NAME ...]

It needs `micromamba create -c conda-forge brian2 'numpy<2.3'`. Brian2 gets the very
equations of the TOML files, and computes in float64. Its times are stored one dt
later, as etasim stamps a spike or a sample with the end of its tick.
"""

import json
import re
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import NotRequired, TypedDict

import brian2 as b
import numpy as np

HERE = Path(__file__).parent
SHOWN_UNITS = [b.mV, b.pA, b.nS, b.pF, b.ms, b.mM, b.Hz]
UNITS = vars(b.units.allunits) | vars(b.units.stdunits) | {"s": b.second}

Values = dict[str, str | float | list[str | float]]


class Model(TypedDict, total=False):
    """A [neuron.NAME] or [plasticity.NAME] table."""

    kind: str
    library: str
    model: str
    method: str
    threshold: str
    reset: str
    refractory: str
    on_pre: str
    on_post: str
    parameters: Values
    initial: Values
    times: list[str]


class Population(TypedDict):
    """A [population.NAME] table."""

    size: int
    neuron: str


class Record(TypedDict):
    """A [record.NAME] table."""

    kind: str
    population: NotRequired[str]
    projection: NotRequired[str]
    name: NotRequired[str]
    interval: NotRequired[str]


def code(text: str | float) -> str:
    """Spell quantities as Brian2 does, and leave out the drive, which is zero."""
    text = re.sub(r"(?<![\w.])(\d[\d.]*(?:e[-+]?\d+)?)([a-df-zA-Z]\w*)", r"(\1*\2)", str(text))
    return re.sub(r"\bdrive\b", "0", text).replace("*s)", "*second)")


def quantity(text: str | float, known: dict[str, b.Quantity] | None = None) -> b.Quantity:
    """Evaluate a constant of our own test files."""
    return b.Quantity(eval(code(text), UNITS | (known or {})))  # noqa: S307


def resolved(table: Model, family: str) -> Model:
    """Return a table with its model of the library written out."""
    if "library" not in table:
        return table
    path = HERE.parent / "library" / family / f"{table['library']}.toml"
    ready = tomllib.loads(path.read_text())
    model = table.copy()
    for key, value in ready.items():
        model.setdefault(key, value)  # type: ignore[misc]
    model["parameters"] = ready.get("parameters", {}) | table.get("parameters", {})
    model["initial"] = ready.get("initial", {}) | table.get("initial", {})
    return model


def split_parameters(table: Model, known: dict[str, b.Quantity]) -> tuple[str, Values]:
    """Add the constants to known. Return the model with the other parameters declared, and their values."""
    model = code(table.get("model", ""))
    varying: Values = {}
    for name, value in table.get("parameters", {}).items():
        if isinstance(value, list) or re.search(r"\b[ij]\b", str(value)):
            sample = quantity(value[0] if isinstance(value, list) else value, known | {"i": 1, "j": 1, "N": 2})
            model += f"\n{name} : {b.get_unit(sample.dim)!r} (constant)".replace("Unit(1)", "1").replace("radian", "1")
            varying[name] = value
        else:
            known[name] = quantity(value, known)
    return model, varying


def assign(group: b.Group, values: Values) -> None:
    """Set variables, in the order of the file."""
    for name, value in values.items():
        setattr(group, name, b.Quantity([quantity(v) for v in value]) if isinstance(value, list) else code(value))


def neurons(table: Model, size: int) -> b.Group:
    """Build a population."""
    if table["kind"] == "spikes":
        times = b.Quantity([quantity(time) for time in table["times"]])
        return b.SpikeGeneratorGroup(1, np.zeros(len(times), int), times - b.defaultclock.dt)
    known: dict[str, b.Quantity] = {}
    model, varying = split_parameters(table, known)
    keys = {key: code(str(table.get(key))) for key in ("threshold", "reset", "refractory", "method") if key in table}
    group = b.NeuronGroup(size, model, namespace=known, **keys)
    assign(group, varying | table.get("initial", {}))
    return group


def synapses(table: dict[str, str], rule: Model, groups: dict[str, b.Group]) -> b.Synapses:
    """Build an all-to-all projection, spelling out its bounds and what it delivers."""
    weight = quantity(table["weight"])
    known = {"w_" + key: quantity(table[key]) for key in ("min", "max") if key in table}
    model, varying = split_parameters(rule, known)
    if not re.search(r"^(w :|dw/dt)", model, re.MULTILINE):
        model += f"\nw : {b.get_unit(weight.dim)!r}".replace("Unit(1)", "1").replace("radian", "1")
    receptor = table["receptor"] + "_post"
    events = {key: code(str(rule.get(key, ""))).replace("delivered", receptor) for key in ("on_pre", "on_post")}
    if receptor + " +=" not in events["on_pre"]:
        events["on_pre"] = f"{receptor} += w\n{events['on_pre']}"
    if "max" in table:
        events = {
            key: re.sub(r"(\bw [-+]?= [^;\n]*)", r"\1; w = clip(w, w_min, w_max)", text) for key, text in events.items()
        }
    delay = quantity(table["delay"]) if "delay" in table else b.defaultclock.dt
    keys = {key: text for key, text in events.items() if text} | (
        {"method": rule["method"]} if "method" in rule else {}
    )
    # Brian2 wants the weight's name to differ from those of the target's variables.
    keys = {key: re.sub(r"\bw\b", "w_syn", text) for key, text in keys.items()}
    model = re.sub(r"\b(d?w)\b", r"\1_syn", model)
    made = b.Synapses(groups[table["from"]], groups[table["to"]], model, delay=delay, namespace=known, **keys)
    made.connect()
    made.w_syn = weight
    assign(made, varying | rule.get("initial", {}))
    return made


def shown(values: b.Quantity) -> list[float]:
    """Return values in the unit that etasim records them in."""
    unit = next((unit for unit in SHOWN_UNITS if b.have_same_dimensions(unit, values)), 1)
    return [float(f"{value:.8g}") for value in np.asarray(values / unit).ravel()]


def recorder(table: Record, groups: dict[str, b.Group], network: b.Network) -> Callable[[], list[float]]:
    """Add a monitor. Its values come by time and then neuron, or for spikes as pairs of neuron and time."""
    if table["kind"] == "spikes":
        spikes = b.SpikeMonitor(groups[table["population"]])
        network.add(spikes)
        return lambda: [
            x for i, t in zip(spikes.i, shown(spikes.t + b.defaultclock.dt), strict=True) for x in (int(i), t)
        ]
    name = table.get("name", "w_syn")
    group = groups[table["population"]] if "population" in table else groups["projection " + table["projection"]]
    states = b.StateMonitor(group, name, record=True, when="end")
    network.add(states)
    every = round(float(quantity(table["interval"]) / b.defaultclock.dt))
    return lambda: shown(getattr(states, name).T[every - 1 :: every])


def simulate(path: Path) -> dict[str, list[float]]:
    """Return the recordings of an experiment."""
    experiment = tomllib.loads(path.read_text())
    b.defaultclock.dt = quantity(experiment["dt"])
    groups: dict[str, b.Group] = {}
    population: Population
    for name, population in experiment["population"].items():
        groups[name] = neurons(resolved(experiment["neuron"][population["neuron"]], "neuron"), population["size"])
    for name, table in experiment.get("projection", {}).items():
        rule = (
            resolved(experiment["plasticity"][table["plasticity"]], "plasticity") if "plasticity" in table else Model()
        )
        groups["projection " + name] = synapses(table, rule, groups)
    network = b.Network(*groups.values())
    readers = {name: recorder(table, groups, network) for name, table in experiment["record"].items()}
    network.run(quantity(experiment["duration"]), namespace={})
    return {name: read() for name, read in readers.items()}


def main() -> None:
    """Write the numbers of the named experiments, or of all."""
    b.prefs.codegen.target = "numpy"
    for path in sorted(HERE.glob("brian2/*.toml")):
        if path.stem in sys.argv[1:] or len(sys.argv) == 1:
            numbers = {"brian2": b.__version__, "recordings": simulate(path)}
            path.with_suffix(".json").write_text(json.dumps(numbers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
