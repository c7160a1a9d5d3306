"""The options, errors and tables of a training command."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import torch


class Refusal(Exception):
    """Bad input. The message names the cause, and what to do."""


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path, help="the JSON Lines that `cartouche corpus export` writes")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a new folder for the model")
    parser.add_argument("--genre", help="fine-tune on this genre alone")
    parser.add_argument("--from", dest="start", type=Path, metavar="FOLDER", help="the model to start from")
    parser.add_argument("--threads", type=positive, default=torch.get_num_threads(), help="default: one a core")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number of 1 or more")
    return int(text)


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Parses the arguments and sets PyTorch up. It finds out now, not after hours of training, whether the model can be
    written.
    """
    arguments = parser.parse_args()
    if any(arguments.out.glob("*.onnx")):
        raise Refusal(f"--out: {arguments.out} already holds a model, which may be in service: name a new folder")
    nearest = next(folder for folder in (arguments.out, *arguments.out.parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise Refusal(f"--out: cannot write in {nearest}: {error.strerror}") from error
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(arguments.seed)
    return arguments


def run(main: Callable[[], None]) -> None:
    """Runs `main`. Bad input ends as it does in `cartouche`: with one line, and status 2."""
    try:
        main()
    except (Refusal, OSError) as error:
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"error: {message}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown, with its columns lined up."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["-" * width for width in widths], *rows):
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)), "|")
    print(flush=True)
