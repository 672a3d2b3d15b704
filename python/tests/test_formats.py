from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pynwb
import pytest
from conftest import QUICK, TWO_CHOICE, blobs

import etasim


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    record = {
        "spikes": {"kind": "spikes", "population": ["left", "cue"]},
        "voltage": {"kind": "voltage", "population": ["left", "right"], "neurons": [1, 5], "interval": "2ms"},
        "weights": {"kind": "weights", "projection": "cue_left", "interval": "300ms"},
        "rewards": {"kind": "broadcasts", "modulator": "dopamine", "population": "left"},
        "never": {"kind": "activity", "population": "left", "window": ["5s", "6s"]},
    }
    with etasim.loop(TWO_CHOICE, set={"record": record}, out=tmp_path_factory.mktemp("timed")) as loop:
        loop.step("900ms", cue=60 * (np.arange(100) % 3 == 1), dopamine=0.5)
    return loop.run


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    record = {
        "spikes": {"kind": "spikes", "population": ["layer1", "encoder"], "during": "test", "window": ["4ms", "28ms"]},
        "drives": {"kind": "drives", "population": "layer2", "first": 3, "every": 100},
    }
    settings = {**QUICK, "network.neuron": "lif", "network.encoder": "poisson", "record": record}
    return etasim.run(set=settings, data=blobs(150, 1), test_data=blobs(12, 2), out=tmp_path_factory.mktemp("labelled"))


def rates_equal_the_summary(run, rate_of):
    (segment,) = run.to_neo("spikes").segments
    for population in ["left", "cue"]:
        rates = [rate_of(train) for train in segment.spiketrains if train.annotations["population"] == population]
        stated = run.summary["populations"][population]
        assert len(rates) == stated["size"]
        assert np.mean(rates) == pytest.approx(stated["rate_hz"], rel=1e-12)


def test_neo_has_silent_neurons_and_the_rates_of_the_summary(timed):
    rates_equal_the_summary(timed, lambda train: len(train) / train.duration.rescale("s").item())


def test_elephant_gives_the_rates_of_the_summary(timed):
    statistics = pytest.importorskip("elephant.statistics")
    # Elephant refuses a train without spikes.
    rates_equal_the_summary(timed, lambda train: len(train) and statistics.mean_firing_rate(train).rescale("Hz").item())


def test_neo_has_samples_and_broadcasts(timed):
    (segment,) = timed.to_neo().segments
    (voltage,) = segment.filter(population="right")
    want = timed.table("voltage").query("population == 'right' and neuron == 5")
    assert list(voltage.array_annotations["neuron"]) == [1, 5]
    assert np.array_equal(voltage.rescale("mV").magnitude[:, 1], want["voltage_mV"])
    assert np.allclose(voltage.times.rescale("ms").magnitude, want["time_ms"])
    assert segment.filter(name="weights")[0].shape == (3, 2000)
    (reward,) = segment.events
    assert (reward.times.item(), reward.array_annotations["value"].item()) == (501, 0.5)
    with pytest.raises(etasim.Error, match="have: .*spikes"):
        timed.to_neo("spike")


def test_neo_has_a_segment_for_each_trial(labelled):
    segments = labelled.to_neo("spikes").segments
    assert [(each.annotations["stimulus"], each.annotations["label"]) for each in segments] == list(np.ndindex(12, 3))
    (segment,) = [each for each in segments if each.annotations == {"stimulus": 4, "true_label": 1, "label": 2}]
    assert len(segment.spiketrains) == 32 + 20
    rows = labelled.table("spikes").query("stimulus == 4 and label == 2")
    for train in segment.spiketrains:
        own = (rows["population"] == train.annotations["population"]) & (rows["neuron"] == train.annotations["neuron"])
        assert np.array_equal(train.magnitude, rows["time_ms"][own])
        assert (train.t_start.item(), train.t_stop.item()) == (4, 28)


def test_an_arm_has_trials_of_its_own_length():
    described = {"extends": "mnist", "protocol": {"seeds": 2, "probes": 1, "reference": "short"}}
    described["arm"] = {"short": {}, "long": {"vary": "trial.gap", "doses": ["4ms", "12ms"]}}
    described["record"] = {"spikes": {"kind": "spikes", "population": "layer1", "first": 8, "every": 1000}}
    run = etasim.run(described, set={**QUICK, "network.neuron": "lif", "trial.negatives": "uniform"}, data=blobs(60, 1))
    ends = {tuple(each.annotations.values())[:3]: each.spiketrains[0].t_stop.item() for each in run.to_neo().segments}
    assert [ends[2, *arm] for arm in [("short", 0), ("long", 1), ("long", 2)]] == [28, 32, 40]
    own = run.table("spikes").query("seed == 2 and arm == 'long' and dose_number == 2")
    assert len(own) == len(run.table("spikes.seed2.long.2")) > 0
    run.to_nwb("arms.nwb")
    assert not pynwb.validate(path="arms.nwb")


def test_nwb_is_valid_and_has_the_spikes_and_volts(timed):
    timed.to_nwb("timed.nwb")
    assert not pynwb.validate(path="timed.nwb")
    with pynwb.NWBHDF5IO("timed.nwb") as source:
        file = source.read()
        unit = file.units.to_dataframe().query("population == 'cue' and neuron == 4").iloc[0]
        want = timed.table("spikes").query("population == 'cue' and neuron == 4")
        assert np.allclose(unit["spike_times"], want["time_ms"] / 1000)
        assert np.allclose(unit["obs_intervals"], [[0, 0.9]])
        want = timed.table("voltage").query("population == 'left' and neuron == 1")
        assert np.allclose(file.acquisition["voltage.left"].get_data_in_units()[:, 0], want["voltage_mV"] / 1000)
    with pytest.raises(etasim.Error, match="exists"):
        timed.to_nwb("timed.nwb")


def test_nwb_lays_trials_end_to_end(labelled):
    labelled.to_nwb("trials.nwb")
    assert not pynwb.validate(path="trials.nwb")
    with pynwb.NWBHDF5IO("trials.nwb") as source:
        file = source.read()
        trial = file.trials.to_dataframe().query("stimulus == 4 and label == 2").iloc[0]
        spikes = np.concatenate(file.units["spike_times"][:])
        assert np.all(np.diff(file.acquisition["drives.layer2.layer2.forward"].timestamps) > 0)
    within = spikes[(spikes > trial["start_time"] + 1e-6) & (spikes < trial["stop_time"] + 1e-6)] - trial["start_time"]
    assert np.allclose(
        np.sort(within), labelled.table("spikes").query("stimulus == 4 and label == 2")["time_ms"] / 1000
    )


def write_session(path, latencies_ms, by_electrode, seed):
    """Write units that step from 5 Hz to 80 Hz, each area after its own latency."""
    random = np.random.default_rng(seed)
    file = pynwb.NWBFile("flashes", str(seed), datetime.now(UTC))
    starts = 1 + seed + 2 * np.arange(60.0)
    for start in starts:
        file.add_trial(start, start + 0.25)
    group = file.create_electrode_group("probe", "a probe", "brain", file.create_device("probe"))
    if not by_electrode:
        file.add_unit_column("location", "the area")
    for electrode, (area, latency) in enumerate(latencies_ms.items()):
        file.add_electrode(group=group, location=area)
        for _ in range(12):
            evoked = np.repeat(starts, random.poisson(75 * 0.25, len(starts)))
            evoked += latency / 1000 + random.uniform(0, 0.25, len(evoked))
            times = np.sort(np.concatenate([evoked, random.uniform(0, 130, 5 * 130)]))
            file.add_unit(spike_times=times, **({"electrodes": [electrode]} if by_electrode else {"location": area}))
    with pynwb.NWBHDF5IO(path, "w") as output:
        output.write(file)


def test_an_nwb_file_gives_its_planted_latencies(trained):
    planted = {"LGd": 40, "VISp": 55, "VISl": 70, "VISam": 90}
    write_session("one.nwb", planted, by_electrode=True, seed=1)
    write_session("two.nwb", planted, by_electrode=False, seed=2)
    for nwb, units in [("one.nwb", 12), (["one.nwb", "two.nwb"], 24)]:
        found = etasim.compare(trained, nwb=nwb)
        onsets = found.timings.query("measure == 'onset'").set_index("area")
        assert onsets["time_ms"].to_dict() == pytest.approx(planted, abs=2.5)
        assert set(onsets["units"]) == {units}
        assert set(found.orders["order"]) == {"bottom-up"}
    assert set(etasim.compare(nwb="two.nwb", areas="VISam,VISl,VISp,LGd").orders["order"]) == {"top-down"}
    with pytest.raises(etasim.Error, match="have: trials"):
        etasim.compare(nwb="one.nwb", intervals="flashes")


def test_compare_takes_a_dataframe():
    table = pd.DataFrame({"area": ["V1", "V2"] * 10, "latency_ms": np.tile([40, 60], 10) + np.repeat([-1, 1], 10)})
    assert list(etasim.compare(latencies=table, areas=["V1", "V2"]).timings["time_ms"]) == [40, 60]
