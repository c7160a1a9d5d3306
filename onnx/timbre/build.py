"""Rebuilds the timbre model, in about two minutes.

The network learns to name the voice in a second or two of speech, mostly over music. There are too few voices for its
last layer to suit new ones, so linear discriminant analysis then takes that layer's place.
"""

import argparse
import random
from pathlib import Path

import onnx
import torch
from common import command
from torch import Tensor, nn
from torch.nn import functional

from . import recordings
from .network import EMBEDDING, STATISTICS, Network, graph

HOME = Path(__file__).parent
STEPS, BATCH, RATE = 600, 64, 3e-3
# The least and the most slices (spectrogram frames, 16 ms apart) in an example.
SLICES = (40, 100)
# The share of examples that have music, and how many decibels it is under the voice.
WITH_MUSIC, MUSIC_UNDER = 0.65, (3, 25)
# A long recording is drawn no more often than one of this many slices.
LONGEST_COUNTED = 900
# These two are the scale and the margin of the additive-margin softmax (Wang et al., 2018).
SCALE, MARGIN = 16, 0.1
# The number of batches on which the linear discriminant analysis is fitted.
ANALYSIS_BATCHES = 120
# How far the covariance within a voice is drawn towards the identity.
SHRINKAGE = 1.5


def examples(voices: list[Tensor], music: Tensor) -> tuple[Tensor, Tensor]:
    """A batch of spectrograms, and the number of each one's voice."""
    length = random.randint(*SLICES)

    def excerpt(powers: Tensor) -> Tensor:
        part = powers[(random.randrange(len(powers)) + torch.arange(length)) % len(powers)]
        return part / (part.mean() + 1e-12)

    def mixed(voice: int) -> Tensor:
        gain = 10 ** (-random.uniform(*MUSIC_UNDER) / 10) if random.random() < WITH_MUSIC else 0
        return excerpt(voices[voice]) + gain * excerpt(music)

    chosen = random.choices(range(len(voices)), [min(len(own), LONGEST_COUNTED) ** 0.5 for own in voices], k=BATCH)
    return torch.stack([mixed(voice) for voice in chosen]), torch.tensor(chosen)


def train(voices: list[Tensor], music: Tensor) -> Network:
    network = Network()
    head = nn.Sequential(nn.BatchNorm1d(STATISTICS), nn.Dropout(0.3), nn.Linear(STATISTICS, EMBEDDING))
    centres = nn.Parameter(0.1 * torch.randn(len(voices), EMBEDDING))
    optimiser = torch.optim.AdamW([*network.parameters(), *head.parameters(), centres], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=STEPS)
    for _ in range(STEPS):
        powers, labels = examples(voices, music)
        cosines = functional.normalize(head(network(powers))) @ functional.normalize(centres).T
        loss = functional.cross_entropy(SCALE * (cosines - MARGIN * functional.one_hot(labels, len(voices))), labels)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return network.eval().requires_grad_(False)


def discriminants(statistics: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The statistics' mean, and the directions in which voices differ most, beside how much each voice varies."""
    centre, scale = statistics.mean(0), statistics.std(0) + 1e-3
    x, places = (statistics - centre) / scale, labels.unique(return_inverse=True)[1]
    members = functional.one_hot(places).float()
    means = members.T @ x / members.sum(0)[:, None]
    within = (x - means[places]).T.cov()
    within += SHRINKAGE * within.diagonal().mean() * torch.eye(len(within))
    whitening = torch.linalg.cholesky(within).inverse().T
    directions = torch.linalg.svd(means @ whitening, full_matrices=False).Vh[:EMBEDDING]
    return centre, whitening @ directions.T / scale[:, None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds speech/commonvoice-fr and -en")
    parser.add_argument("--work", type=Path, default=HOME / "../../target/timbre")
    parser.add_argument("--out", type=Path, default=HOME / "timbre.onnx")
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    arguments.work.mkdir(parents=True, exist_ok=True)
    asterisk = recordings.fetch_asterisk(arguments.work)
    voices, music = recordings.voices(arguments.data, asterisk), recordings.music(asterisk)

    network = train(voices, music)
    batches = (examples(voices, music) for _ in range(ANALYSIS_BATCHES))
    statistics, labels = zip(*((network(powers), labels) for powers, labels in batches), strict=True)
    onnx.save(graph(network, *discriminants(torch.cat(statistics), torch.cat(labels))), arguments.out)


if __name__ == "__main__":
    command.run(main)
