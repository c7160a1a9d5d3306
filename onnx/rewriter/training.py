"""The rewriter's training loop. It stops early when the validation loss no longer falls, and resumes if interrupted."""

import copy
import math
import signal
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import torch
from common.command import Refusal
from torch import Tensor
from torch.nn import functional

from .batches import IGNORED, Example, batch, grouped
from .network import Network
from .vocabulary import Vocabulary

# Adam's parameters, from Buet's thesis, 6.2.2.
BETAS, EPSILON = (0.9, 0.98), 1e-9
# Gradients are clipped to this norm.
LONGEST_GRADIENT = 1.0
# Over this last share of the steps, the learning rate falls to zero.
COOLING = 0.4
# Training stops after this many epochs without a better loss.
PATIENCE = 5
CHECKPOINT_SECONDS = 300
STOPS = (signal.SIGINT, signal.SIGTERM)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    warmup: int
    smoothing: float
    seed: int

    def rate_at(self, step: int, steps: int) -> float:
        """The learning rate at a step: the schedule of Vaswani et al. (2017), shortened for a short run, with a linear
        decay at the end.
        """
        warmup = max(1, min(self.warmup, steps // 4))
        return self.rate * min(step / warmup, math.sqrt(warmup / step)) * min(1, (steps + 1 - step) / (COOLING * steps))


@dataclass
class Standing:
    """The progress of a run: its step, and its best epoch so far."""

    step: int = 0
    best_loss: float = math.inf
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class Trainer:
    def __init__(self, network: Network, vocabulary: Vocabulary, schedule: Schedule) -> None:
        self.device = best_device()
        # Attention gives many weights near zero, which a processor is slow to multiply.
        torch.set_flush_denormal(True)
        self.network, self.vocabulary, self.schedule = network.to(self.device), vocabulary, schedule
        self.widths = torch.tensor(vocabulary.widths, device=self.device)
        self.optimiser = torch.optim.Adam(network.parameters(), betas=BETAS, eps=EPSILON, fused=True)
        self.standing = Standing()
        # Where the hardware lacks bfloat16, it is emulated, and far slower than float32.
        self.halved = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if self.device.type == "cuda"
            else self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        )

    def loss(self, group: list[Example], training: bool) -> Tensor:
        """The mean loss for each token."""
        *inputs, expected = batch(group, self.vocabulary, self.widths, training)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.halved):
            scores = self.network.train(training)(*inputs)
        smoothing = self.schedule.smoothing if training else 0.0
        return functional.cross_entropy(
            scores.float().flatten(0, 1), expected.flatten(), ignore_index=IGNORED, label_smoothing=smoothing
        )

    @torch.no_grad()
    def measure(self, examples: list[Example]) -> float:
        groups = grouped(examples, self.schedule.batch, 0)
        symbols = [sum(len(example.target) + 1 for example in group) for group in groups]
        return sum(self.loss(group, False).item() * n for group, n in zip(groups, symbols, strict=True)) / sum(symbols)

    def fit(self, examples: list[Example], set_aside: list[Example], checkpoint: "Checkpoint") -> None:
        """Trains, and leaves the network with the weights of its best epoch."""
        checkpoint.restore(self)
        schedule, standing = self.schedule, self.standing
        per_epoch = len(grouped(examples, schedule.batch, 0))
        for epoch in range(standing.step // per_epoch + 1, schedule.epochs + 1):
            for group in grouped(examples, schedule.batch, schedule.seed + epoch)[standing.step % per_epoch :]:
                checkpoint.keep(self)
                standing.step += 1
                self.optimiser.param_groups[0]["lr"] = schedule.rate_at(standing.step, per_epoch * schedule.epochs)
                self.optimiser.zero_grad()
                self.loss(group, True).backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), LONGEST_GRADIENT, foreach=True)
                self.optimiser.step()
            loss = self.measure(set_aside)
            print(f"epoch {epoch} of {schedule.epochs}, step {standing.step}: loss {loss:.3f}", file=sys.stderr)
            if loss < standing.best_loss:
                standing.best_loss, standing.best_epoch = loss, epoch
                standing.best_weights = copy.deepcopy(self.network.state_dict())
            elif epoch - standing.best_epoch >= PATIENCE:
                break
        if not standing.best_weights:
            raise Refusal("the loss is not a number: lower --rate")
        self.network.load_state_dict(standing.best_weights)
        checkpoint.release()


class Checkpoint:
    """A checkpoint, written every few minutes and on Ctrl-C or SIGTERM. `run` tells this training from any other."""

    def __init__(self, path: Path, run: str) -> None:
        self.path, self.run = path, run
        self.written, self.signal = time.monotonic(), 0

    def restore(self, trainer: Trainer) -> None:
        if self.path.exists():
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
            if saved["run"] != self.run:
                raise Refusal(f"{self.path} is of a run with other pairs or settings: repeat those, or delete it")
            trainer.network.load_state_dict(saved["network"])
            trainer.optimiser.load_state_dict(saved["optimiser"])
            trainer.standing = Standing(**saved["standing"])
            torch.set_rng_state(saved["chance"])
            print(f"resuming after step {trainer.standing.step}", file=sys.stderr)
        for number in STOPS:
            signal.signal(number, lambda received, _: setattr(self, "signal", received))

    def release(self) -> None:
        for number in STOPS:
            signal.signal(number, signal.SIG_DFL)

    def keep(self, trainer: Trainer) -> None:
        """Writes the checkpoint if one is due or a signal has come. After a signal, it then exits."""
        if not self.signal and time.monotonic() - self.written < CHECKPOINT_SECONDS:
            return
        saved = {
            "run": self.run,
            "network": trainer.network.state_dict(),
            "optimiser": trainer.optimiser.state_dict(),
            "standing": vars(trainer.standing),
            "chance": torch.get_rng_state(),
        }
        partial = self.path.with_suffix(".partial")
        torch.save(saved, partial)
        partial.replace(self.path)
        self.written = time.monotonic()
        if self.signal:
            print(f"stopped after step {trainer.standing.step}: the same command resumes", file=sys.stderr)
            sys.exit(128 + self.signal)
