import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import QUICK, blobs

import etasim


def command_line(*arguments):
    return subprocess.run([sys.executable, "-m", "etasim", *arguments], capture_output=True, text=True, check=False)


def test_python_and_the_command_line_give_the_same_weights():
    settings = {"seed": 2, "network.layers": np.array([16, 8]), "data.train_limit": 500, "data.test_limit": 100}
    settings |= {"plasticity.iff.optimizer.rate": 1e-05, "train.epochs": np.float32(0.5), "analysis.enabled": False}
    typed = ["seed=2", "network.layers=[16,8]", "data.train_limit=500", "data.test_limit=100"]
    typed += ["plasticity.iff.optimizer.rate=0.00001", "train.epochs=0.5", "analysis.enabled=false"]
    command_line("run", "mnist", "--out", "typed", *(f"--set={setting}" for setting in typed))
    want = json.loads(Path("typed/summary.json").read_text())["weights_sha256"]

    with pytest.warns(UserWarning, match="chance"):
        run = etasim.run("mnist", set=settings)
        again = [etasim.run(run.experiment), etasim.run(run.folder / "experiment.toml")]
        other = etasim.run(run.experiment, set={"seed": 3})
    assert run.folder == Path("runs/mnist-1").absolute()
    assert [each.summary["weights_sha256"] for each in [run, *again]] == [want] * 3
    assert other.summary["weights_sha256"] != want


def test_a_dict_extends_and_has_paths_from_the_working_directory():
    x, y = blobs(90, 1)
    np.savez("ünï 🧠.npz", x_train=x, y_train=y)
    described = {"extends": "mnist", "data": {"kind": "npz", "path": Path("ünï 🧠.npz")}, "name": 'a "b" \\ c'}
    described["network"] = {"scale": {"layer1.forward": 0.25}}
    assert etasim.run(described, set=QUICK).summary["name"] == 'a "b" \\ c'


def test_a_run_gives_its_tables_weights_and_figures(trained):
    run = etasim.open(str(trained.folder))
    chosen = run.table("test").query("chosen")
    assert (chosen["label"] == chosen["true_label"]).mean() == run.summary["test_accuracy"] > 0.9
    assert run.table("progress")["trials"].iloc[-1] == run.summary["trials"]
    assert run.weights["layer1.forward"].shape == (20, 32)
    assert all(name.startswith("layer") for name in run.weights)
    assert run.figures
    assert all("<svg" in figure._repr_svg_() for figure in run.figures.values())
    assert run.report._repr_html_().count("<") == 2  # the page is text within one frame
    with pytest.raises(etasim.Error, match="have: .*test"):
        run.table("tests")


def test_predict_equals_the_test(trained):
    x, _ = blobs(60, 2)
    test = trained.table("test")
    assert (trained.predict(x) == test.query("chosen")["label"]).all()
    surprises = trained.surprises(np.asfortranarray(x)).filter(like="surprise.")
    assert (surprises.to_numpy().ravel() == test["surprise"]).all()
    assert trained.predict(x[:1].tolist()).shape == (1,)
    assert trained.test(data=blobs(45, 3)).summary["test_rows"] == 45
    with pytest.warns(UserWarning, match="another unit"):
        trained.predict(x / 255)
    with pytest.raises(etasim.Error, match=r"\[5 4\]"):
        trained.predict(x.transpose(0, 2, 1))


@pytest.mark.parametrize(
    "classes", [["NA?", "-", "é"], ["3", "4", "5"], [3, 10, 7], [True, False, False], [0.5, 1.5, -1]]
)
@pytest.mark.parametrize("form", ["table", "pair"])
def test_labels_come_back_as_they_went_in(classes, form):
    x, y = blobs(150, 1)
    # Neither the index nor the order of the columns may matter.
    table = pd.DataFrame(x.reshape(150, -1), index=np.arange(150)[::-1])
    labels = pd.Series(np.array(classes)[y])
    data = table.assign(label=labels.to_numpy()) if form == "table" else (table, labels)
    predicted = etasim.run(set=QUICK, data=data).predict(table.iloc[:, ::-1])
    assert (predicted == labels).mean() > 0.9


@pytest.mark.parametrize(
    "classes",
    [["oak", "ash", "elm"], ["01", "2", "10"], ["3", "4", "5"], [-1, 1, 45000], [3, 10, 7], [True, False, False]],
)
def test_arrays_take_labels_of_every_kind(classes):
    x, y = blobs(150, 1)
    labels = pd.Series(np.array(classes)[y], dtype="category")
    predicted = etasim.run(set=QUICK, data=(x, labels)).predict(x)
    assert (predicted == labels).mean() > 0.9
    assert set(map(repr, predicted.tolist())) == set(map(repr, classes))


def test_a_table_of_spike_events():
    trial = np.repeat(np.arange(120), 10)
    time = np.random.default_rng(1).uniform(0, 0.028, len(trial))
    events = pd.DataFrame({"trial": trial, "time_s": time, "channel": trial % 2, "label": trial % 2})
    run = etasim.run(set={**QUICK, "data.kind": "spikes"}, data=events)
    predicted = run.predict(events.drop(columns="label").assign(trial=[f"t{number}" for number in trial]))
    assert list(predicted.index) == [f"t{number}" for number in range(120)]
    assert (predicted == np.arange(120) % 2).mean() > 0.9
    assert run.test(data=events.assign(time_s=time / 2)).summary["test_rows"] == 120
    with pytest.warns(UserWarning, match="<stimuli> has all spikes .* another unit"):
        run.predict(events.assign(time_s=time / 1000))
    with pytest.raises(etasim.Error, match="seem to be spikes"):
        etasim.run(set=QUICK, data=events)


def test_new_data_replaces_all_files_of_the_old():
    x, y = blobs(150, 1)
    table = pd.DataFrame(x.reshape(150, -1)).assign(kind=y)
    run = etasim.run(set={**QUICK, "data.label": "kind", "data.test_limit": 40}, data=table[50:], test_data=table[:50])
    assert etasim.run(run.experiment, data=table).summary["test_rows"] == 30
    assert etasim.run(run.experiment, data=(x, y)).summary["test_rows"] == 30
    assert run.test(data=blobs(60, 2)).summary["test_rows"] == 60


def test_a_mistake_raises_the_message_of_the_command_line():
    with pytest.raises(etasim.Error) as raised:
        etasim.run("mnist", set={"train.epoch": 2})
    assert str(raised.value) == command_line("run", "mnist", "--set", "train.epoch=2").stderr.strip()
    assert raised.value.status == 2
    x, y = blobs(60, 1)
    for word, mistake in {
        "mnist": lambda: etasim.run("mnsit"),
        "not a run": lambda: etasim.open("nowhere"),
        "train.epochs": lambda: etasim.run({"train": {"epochs": None}}),
        "preset or file": lambda: etasim.run("--help"),
        "row 1 .* missing": lambda: etasim.run(data=(np.eye(3), ["a", None, "b"])),
        "replace it": lambda: etasim.run(data=blobs(9, 1), set={"data": {"kind": "mnist"}}),
        "no table": lambda: etasim.Sweep("nowhere").results,
        "<data>: x_train: row 0, column 0 .* NaN": lambda: etasim.run(data=(np.ma.masked_greater(x, -9), y)),
        "same number": lambda: etasim.run(data=(x, np.array(["1.1", "1.10", "2.1"])[y])),
        "spans of time": lambda: etasim.run(data=pd.DataFrame({"t": pd.to_timedelta(y), "label": y})),
        "pair": lambda: etasim.run(data=np.zeros((3, 3))),
        "array of numbers": lambda: etasim.run(data=([[1], [1, 2]], [0, 1])),
    }.items():
        with pytest.raises(etasim.Error, match=word):
            mistake()
    assert not Path("runs/mnist-1").exists()


def test_a_sweep_gives_its_results_and_runs():
    options = {"grid": {"plasticity.iff.theta": [1.5, 2.5]}, "seeds": 2, "set": QUICK, "data": blobs(150, 1)}
    sweep = etasim.sweep("mnist", **options)
    assert sweep.results[["plasticity.iff.theta", "seed"]].to_numpy().tolist() == [
        [1.5, 1],
        [1.5, 2],
        [2.5, 1],
        [2.5, 2],
    ]
    assert sweep.run(3).summary["weights_sha256"] == sweep.results["weights_sha256"][3]
    assert etasim.sweep("mnist", **options).folder == sweep.folder


def test_progress_shows_only_where_it_is_wanted(monkeypatch):
    for progress, shown in [(True, True), (None, False)]:
        monkeypatch.setattr(sys, "stderr", io.StringIO())
        etasim.run("cuba", set={"duration": "1s"}, progress=progress)
        assert bool(re.search(r"\rsimulating +\d+%", sys.stderr.getvalue())) == shown
        assert "{" not in sys.stderr.getvalue()


def test_presets_and_check():
    assert "MNIST" in etasim.presets()["mnist"]
    assert "seed = 7" in etasim.check("cuba", set={"seed": 7})
