"""The IFF recipes of bench/recipes in tuned PyTorch: the fastest peer for training.

usage: iff_torch.py IDX_FOLDER paper|mnist|lif|deep [BATCHES [FIELD=VALUE]...]

With BATCHES it only times that many batches; without, it trains to the end and tests.
A setting changes a field of the recipe to a Python literal.
Prints one JSON line. The folder holds the four uncompressed MNIST files.
"""
import ast
import json
import math
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

State = list[tuple[Tensor, Tensor]]  # per layer: activity, membrane


@dataclass(frozen=True)
class Recipe:
    layers: tuple[int, ...] = (256, 256)
    spiking: tuple[int, ...] = ()  # the layers, from 0, that are LIF
    period: int = 1  # steps between the updates of the other layers
    classes: int = 10
    presentation: int = 2  # steps
    learn: tuple[int, ...] = (2, 3, 4)  # processing steps with a broadcast
    readout: tuple[int, ...] = (2, 3, 4)
    eligibility: float = 0  # if set, one broadcast ends the trial, and samples fade by this time constant
    theta: float = 1.5
    gain: float = 5
    forward: float = 0.5  # these four scale the paper's initial weights
    backward: float = 2.4
    lateral: float = 0.18
    label: float = 2.2
    label_rate: float = 30
    rate: float = 1.5e-3
    batch: int = 100
    epochs: int = 5
    as_paper: bool = False  # RMSProp at every step, constant rate, uniform negatives


RECIPES = {
    "mnist": Recipe(),
    "lif": Recipe(spiking=(0, 1), presentation=8, learn=(11, 15, 19), readout=tuple(range(8, 20))),
    "deep": Recipe(layers=(128,) * 5, presentation=10, learn=(4, 6, 8, 10, 12, 14),
                   readout=tuple(range(8, 15)), theta=2.36, gain=100, forward=0.2, backward=3.3,
                   lateral=0.05, label=2.5, label_rate=22, epochs=3),
    "paper": Recipe(layers=(700,) * 5, presentation=10, learn=tuple(range(15)), readout=(6, 7, 8),
                    gain=1, forward=1, backward=1, lateral=1, label=1, label_rate=1, rate=5e-5,
                    batch=500, epochs=315, as_paper=True),
}


def normalised(x: Tensor, floor: float = 1e-8) -> Tensor:
    return x * torch.rsqrt(x.square().mean(1, keepdim=True) + floor)


def uniform(rows: int, columns: int, bound: float) -> Tensor:
    return torch.empty(rows, columns).uniform_(-bound, bound)


class Network:
    def __init__(self, recipe: Recipe, inputs: int) -> None:
        self.recipe = r = recipe
        self.weights: list[list[Tensor]] = []  # per layer: forward, backward, lateral; [pre, post]
        for below, n, above in zip((inputs, *r.layers), r.layers, (*r.layers[1:], 0)):
            backward = (uniform(above, n, r.backward * 0.05 * math.sqrt(700 / above)) if above
                        else torch.randn(r.classes, n) * r.label * 3 * math.sqrt(2 / r.classes))
            lateral = torch.nn.init.orthogonal_(torch.empty(n, n), r.lateral * math.sqrt(2))
            self.weights.append([uniform(below, n, r.forward * math.sqrt(6 / below)), backward, lateral])
        flat = [w for layer in self.weights for w in layer]
        for w in flat:
            w.grad = torch.zeros_like(w)
        label = self.weights[-1][1]
        groups = [{"params": [w for w in flat if w is not label], "scale": 1},
                  {"params": [label], "scale": r.label_rate}]
        self.optimiser = torch.optim.RMSprop(groups) if r.as_paper else torch.optim.Adam(groups, fused=True)
        self.guess = torch.zeros(sum(r.layers[:2]), r.classes)
        self.guess_square = torch.zeros_like(self.guess)

    def step(self, state: State, image_drive: Tensor, label: Tensor,
             damping: float, t: int) -> tuple[State, list[Tensor], list[Tensor]]:
        """Advance every layer that is due. Also return the pre-synaptic factors and the total drives."""
        r = self.recipe
        pre = [normalised(x, 1e-2 if i in r.spiking else 1e-8) for i, (x, _) in enumerate(state)] + [label]
        after, drives = [], []
        for i, ((x, v), (forward, backward, lateral)) in enumerate(zip(state, self.weights)):
            if i not in r.spiking and (t + 1) % r.period:
                after.append((x, v))
                continue
            u = pre[i - 1] @ forward if i else image_drive.clone()
            u.addmm_(pre[i + 1], backward).addmm_(pre[i], lateral)
            if i in r.spiking:
                v = u.add(v, alpha=0.9).clamp_(min=0)
                released = (v >= 8) * 8.0
                after.append((x.lerp(released, 0.2), v.sub_(released)))
            else:
                after.append((x.lerp(fn.leaky_relu(u), damping), v))
            drives.append(u)
        return after, pre, drives

    def present(self, images: Tensor) -> tuple[State, Tensor]:
        n, drive = len(images), images @ self.weights[0][0]
        state = [(torch.zeros(n, size), torch.zeros(n, size)) for size in self.recipe.layers]
        for t in range(self.recipe.presentation):
            state, _, _ = self.step(state, drive, torch.full((n, self.recipe.classes), 1 / self.recipe.classes), 1, t)
        return state, drive

    def negatives(self, state: State, labels: Tensor) -> Tensor:
        """Draw wrong labels: uniformly, or those that a linear guess finds likely."""
        classes = self.recipe.classes
        if self.recipe.as_paper:
            return (labels + torch.randint(1, classes, labels.shape)) % classes
        features = torch.cat([normalised(x) for x, _ in state[:2]], 1)
        logits, truth = features @ self.guess, fn.one_hot(labels, classes)
        gradient = features.T @ (logits.softmax(1) - truth) / len(labels)
        self.guess_square.lerp_(gradient.square(), 0.01)
        self.guess -= 1e-3 * gradient / (self.guess_square.sqrt() + 1e-6)
        return torch.multinomial((logits / 0.6 - 1e9 * truth).softmax(1), 1)[:, 0]

    def train(self, images: Tensor, labels: Tensor, rate: float) -> None:
        r, n = self.recipe, len(images)
        for group in self.optimiser.param_groups:
            group["lr"] = rate * group["scale"]
        state, drive = self.present(images)
        label = fn.one_hot(torch.cat([labels, self.negatives(state, labels)]), r.classes).float()
        eta = torch.arange(2.0).repeat_interleave(n)[:, None]
        state, drive = [(x.repeat(2, 1), v.repeat(2, 1)) for x, v in state], drive.repeat(2, 1)
        image_post = torch.zeros(n, r.layers[0])
        for t in range(r.learn[-1] + 1):
            state, pre, drives = self.step(state, drive, label, 0.7, t)
            if t not in r.learn:
                continue
            for i, ((x, _), u, (forward, backward, lateral)) in enumerate(zip(state, drives, self.weights)):
                gate = torch.sigmoid(r.gain * (x.square().mean(1, keepdim=True) - r.theta)) - eta
                if r.eligibility:
                    gate *= math.exp((t - r.learn[-1]) / r.eligibility)
                slope = (u > 0) if i in r.spiking else torch.where(u > 0, 0.7, 0.007)
                post = (x * slope).mul_(gate / (x.shape[1] * n))
                if i:
                    forward.grad.addmm_(pre[i - 1].T, post)
                else:
                    image_post += post[:n] + post[n:]
                backward.grad.addmm_(pre[i + 1].T, post)
                lateral.grad.addmm_(pre[i].T, post)
            if r.as_paper or t == r.learn[-1]:
                self.weights[0][0].grad.addmm_(images.T, image_post)
                self.optimiser.step()
                self.optimiser.zero_grad(set_to_none=False)
                image_post.zero_()
                if t < r.learn[-1]:
                    drive = (images @ self.weights[0][0]).repeat(2, 1)

    def classify(self, images: Tensor) -> Tensor:
        n, classes = len(images), self.recipe.classes
        surprise = torch.zeros(classes * n)
        state, drive = self.present(images)
        state = [(x.repeat(classes, 1), v.repeat(classes, 1)) for x, v in state]
        drive, label = drive.repeat(classes, 1), torch.eye(classes).repeat_interleave(n, 0)
        for t in range(self.recipe.readout[-1] + 1):
            state, _, _ = self.step(state, drive, label, 0.7, t)
            if t in self.recipe.readout:
                surprise += sum(x.square().mean(1) for x, _ in state)
        return surprise.view(classes, n).argmin(0)


def load(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    pixels = np.fromfile(folder / f"{split}-images-idx3-ubyte", np.uint8, offset=16)
    labels = np.fromfile(folder / f"{split}-labels-idx1-ubyte", np.uint8, offset=8)
    return (torch.tensor(pixels).view(len(labels), -1) / 255 - 0.1307) / 0.3081, torch.tensor(labels).long()


def main() -> None:
    folder, name = Path(sys.argv[1]), sys.argv[2]
    settings = {field: ast.literal_eval(value) for field, value in (s.split("=") for s in sys.argv[4:])}
    recipe, timing_only = replace(RECIPES[name], **settings), len(sys.argv) > 3
    torch.set_grad_enabled(False)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    images, labels = load(folder, "train")
    network = Network(recipe, images.shape[1])
    batches = [b for _ in range(recipe.epochs) for b in torch.randperm(len(images)).split(recipe.batch)]
    if timing_only:
        network.train(images[batches[0]], labels[batches[0]], recipe.rate)  # warm up
        batches = batches[:int(sys.argv[3])]
    start = time.time()
    for done, batch in enumerate(batches):
        cooling = 1 if recipe.as_paper else min(1, 2 * (1 - done / len(batches)))
        network.train(images[batch], labels[batch], recipe.rate * cooling)
    result = {"recipe": name, "trials": len(batches) * recipe.batch, "train_seconds": round(time.time() - start, 3)}
    if not timing_only:
        images, labels = load(folder, "t10k")
        start = time.time()
        guesses = torch.cat([network.classify(part) for part in images.split(100)])
        result |= {"test_accuracy": round((guesses == labels).float().mean().item(), 4),
                   "test_seconds": round(time.time() - start, 3)}
    print(json.dumps(result))


if __name__ == "__main__":
    main()
