"""Rebuilds the shipped caption model by distillation: a large teacher learns the labels, and the small model that ships
learns from it.
"""

import argparse
import random
from collections.abc import Callable
from pathlib import Path

import torch
from common import command

from . import export, marks, pretrained, sources, variations
from .batches import Batch, batches
from .labels import Document
from .model import Model
from .network import Linear
from .report import report
from .training import train

# A round is one pass over the training text. A rate is the peak learning rate of the pretrained layers.
TEACHER_ROUNDS, TEACHER_RATE = 3, 3.5e-5
STUDENT_ROUNDS, STUDENT_RATE = 10, 1.5e-4
BATCH_PIECES = 6144


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds treebanks/, subtitles/open/ and condensing/")
    parser.add_argument("--checkpoints", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=export.SHIPPED)
    parser.add_argument("--threads", type=command.positive, default=torch.get_num_threads())
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    # cuDNN's attention is compiled again for each shape of batch, which takes longer than it saves.
    torch.backends.cuda.enable_cudnn_sdp(False)
    arguments.checkpoints.mkdir(parents=True, exist_ok=True)

    text = sources.read(arguments.data)
    phrases = marks.read_phrases(sources.OWN_DATA / "phrases.tsv")
    marks.label_replacements(text.edits + text.held_out["edits"], phrases)
    pieces = pretrained.vocabulary(text.words())
    student = pretrained.model(pretrained.STUDENT, pieces, phrases)

    teacher = pretrained.model(pretrained.TEACHER, pieces, phrases).network.to(device)
    rounds = varied_rounds("teacher", lambda _: text.labelled(), student)
    train(teacher, rounds, TEACHER_ROUNDS, TEACHER_RATE, arguments.checkpoints / "teacher.pt")

    for layer in student.network.modules():
        if isinstance(layer, Linear):
            layer.rounds_input = True
    rounds = varied_rounds("student", text.with_plain, student)
    checkpoint = arguments.checkpoints / "student.pt"
    train(student.network.to(device), rounds, STUDENT_ROUNDS, STUDENT_RATE, checkpoint, teacher)
    student.network.cpu()
    export.save(student, arguments.out)
    report(export.load(arguments.out), text.held_out)


def varied_rounds(
    seed: str, documents: Callable[[random.Random], list[Document]], model: Model
) -> Callable[[int], list[Batch]]:
    """Gives the batches of any round. Each round varies the text in its own way."""

    def batches_of(number: int) -> list[Batch]:
        rng = random.Random(f"{seed} {number}")
        return batches(variations.passages(documents(rng), rng), model, rng, BATCH_PIECES)

    return batches_of


if __name__ == "__main__":
    command.run(main)
