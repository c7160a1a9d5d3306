"""The training sound, as spectrograms: Common Voice's readers, and Asterisk's prompts and music from Debian."""

import csv
import subprocess
from pathlib import Path

import torch
from torch import Tensor

from .network import spectrogram

RATE = 16_000
# A voice that is played faster or slower counts as another voice, which makes five of each.
SPEEDS = [0.84, 0.92, 1.0, 1.09, 1.19]
# Asterisk's English and Spanish prompts have one voice, so only the English are used.
PROMPT_LANGUAGES = ["en", "fr", "it", "ru"]
PROMPTS_A_VOICE = 40
# Macroform's pieces are left out, because the benchmarks play them.
MUSIC = ["manolo_camp-morning_coffee", "reno_project-system"]
# A slice this much weaker than the loud ones (28 dB) is a pause.
PAUSE_POWER = 10**-2.8


def fetch_asterisk(work: Path) -> Path:
    folder = work / "usr/share/asterisk"
    if not folder.exists():
        packages = [*(f"core-sounds-{language}" for language in PROMPT_LANGUAGES), "moh-opsound"]
        subprocess.run(["apt-get", "download", *(f"asterisk-{name}-g722" for name in packages)], check=True, cwd=work)
        for package in work.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, work], check=True)
    return folder


def voices(data: Path, asterisk: Path) -> list[Tensor]:
    """Each voice's speech, without its pauses."""
    clips: dict[str, list[Path]] = {}
    for table in sorted(data.glob("speech/commonvoice-*/transcripts.tsv")):
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
            clips.setdefault(row["speaker"], []).append(table.with_name(row["file"]))
    for folder in sorted(asterisk.glob("sounds/*")):
        clips[folder.name] = sorted(folder.glob("conf*.g722"))[:PROMPTS_A_VOICE]
    sounds = [torch.cat([_decode(clip) for clip in own]) for own in clips.values()]
    return [_without_pauses(spectrogram(_at_speed(sound, speed))) for sound in sounds for speed in SPEEDS]


def music(asterisk: Path) -> Tensor:
    sounds = [_decode(asterisk / f"moh/{name}.g722") for name in MUSIC]
    return torch.cat([spectrogram(_at_speed(sound, speed)) for sound in sounds for speed in SPEEDS])


def _decode(path: Path) -> Tensor:
    command: list[str | Path] = ["ffmpeg", "-v", "error", "-i", path, "-ac", "1", "-ar", str(RATE), "-f", "f32le", "-"]
    samples = subprocess.run(command, check=True, capture_output=True).stdout
    return torch.frombuffer(bytearray(samples), dtype=torch.float32)


def _at_speed(sound: Tensor, speed: float) -> Tensor:
    return torch.fft.irfft(torch.fft.rfft(sound), round(len(sound) / speed))


def _without_pauses(powers: Tensor) -> Tensor:
    loudness = powers.mean(1)
    return powers[loudness > PAUSE_POWER * loudness.quantile(0.95)]
