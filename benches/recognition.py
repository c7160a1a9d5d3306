"""Times `cartouche transcribe` beside faster-whisper, and prints the tables of docs/performance.md.

The peer is timed after it has loaded its model; Cartouche is timed as a whole process.
Run it with `make bench`, on an idle machine. On a busy one, `--cpu-time` counts processor time instead.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import time
import unicodedata
import wave
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

RATE = 16_000
# Parakeet was trained on Common Voice, from which these are made.
COMMON_VOICE = {"voices", "clips", "music"}
SPONTANEOUS = ["sppas-fr", "readalongs-fr", "france-inter-1998"]
CORES = len(os.sched_getaffinity(0))
TUNED_ENVIRONMENT = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0"
    ":glibc.malloc.trim_threshold=8000000000:glibc.malloc.arena_max=1",
    **({"CT2_FORCE_CPU_ISA": "AVX512"} if "avx512_vnni" in Path("/proc/cpuinfo").read_text() else {}),
}


@dataclass
class Recording:
    name: str
    path: Path
    reference: str


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    text: str
    megabytes: float = 0


def words(text: str) -> list[str]:
    """Blind to case and punctuation, and split at apostrophes and hyphens."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text).lower())


def spoken_words(text: str) -> list[str]:
    """The same with figures spelt out, so that "200" and "deux cents" count alike."""
    from num2words import num2words

    spelt = re.sub(
        r"\d+", lambda figures: f" {num2words(int(figures[0]), lang='fr')} ", text.replace("%", " pour cent")
    )
    return [word.removesuffix("s") if word in ("cents", "vingts") else word for word in words(spelt)]


def errors(reference: str, text: str) -> int:
    heard = spoken_words(text)
    row = list(range(len(heard) + 1))
    for said in spoken_words(reference):
        diagonal, row[0] = row[0], row[0] + 1
        for column, word in enumerate(heard, 1):
            diagonal, row[column] = row[column], min(row[column] + 1, row[column - 1] + 1, diagonal + (word != said))
    return row[-1]


def rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def decode(*arguments: str | Path) -> bytes:
    command = ["ffmpeg", "-v", "error", *arguments, "-ac", "1", "-ar", str(RATE), "-f", "s16le", "-"]
    return subprocess.run(command, check=True, capture_output=True).stdout


def save(path: Path, samples: bytes) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples)
    return path


def joined(name: str, folders: list[Path], work: Path) -> Recording:
    """The clips of these folders end to end, half a second apart."""
    clips = [(folder / row["file"], row["text"]) for folder in folders for row in rows(folder / "transcripts.tsv")]
    path = work / f"{name}.wav"
    if not path.exists():
        save(path, bytes(RATE).join(decode("-i", clip) for clip, _ in clips))
    return Recording(name, path, " ".join(text for _, text in clips))


def with_music(speech: Recording, data: Path, work: Path) -> Recording:
    """The speech over the three pieces of music, 10 dB under it."""
    import numpy as np

    voice = np.frombuffer(decode("-i", speech.path), np.int16).astype(np.float64)
    pieces = [np.frombuffer(decode("-i", piece), np.int16) for piece in sorted((data / "sounds").glob("music-*"))]
    music = np.resize(np.concatenate([piece / piece.std() for piece in pieces]), len(voice))
    mix = voice + music * voice.std() / 10**0.5
    samples = (mix * 30_000 / np.abs(mix).max()).astype(np.int16)
    return Recording("music", save(work / f"{speech.name}-music.wav", samples.tobytes()), speech.reference)


def unpack_debian(package: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    subprocess.run(["apt-get", "download", package], check=True, cwd=folder, stdout=subprocess.DEVNULL)
    subprocess.run(["dpkg-deb", "--extract", *folder.glob("*.deb"), folder], check=True)


def stamps(work: Path) -> Recording:
    """Ten minutes of Tux Paint's stamps, named aloud in French. Nothing is to be tuned on them."""
    folder, path, text = work / "stamps", work / "stamps.wav", work / "stamps.txt"
    if not path.exists():
        unpack_debian("tuxpaint-stamps-default", folder)
        clips, samples, names = sorted(folder.rglob("*_desc_fr.ogg")), bytearray(), []
        random.Random(0).shuffle(clips)
        for clip in clips:
            notes = clip.with_name(clip.name.replace("_desc_fr.ogg", ".txt"))
            name = re.search(r"^fr\.utf8=(.+)", notes.read_text(), re.MULTILINE) if notes.exists() else None
            if name and len(samples) < 2 * RATE * 600:
                samples += decode("-i", clip) + bytes(RATE // 2)
                names.append(name[1])
        text.write_text(" ".join(names))
        save(path, bytes(samples))
    return Recording("stamps", path, text.read_text())


def recordings(data: Path, work: Path) -> dict[str, Recording]:
    def programme(name: str) -> Recording:
        path = data / "programmes" / f"{name}.flac"
        return Recording(name, path, " ".join(row["text"] for row in rows(path.with_suffix(".tsv"))))

    speech = data / "speech"
    found = [
        programme("voices"),
        programme("dense"),
        joined("prompts", [speech / "asterisk-fr"], work),
        joined("clips", [speech / "commonvoice-fr"], work),
        joined("spontaneous", [speech / name for name in SPONTANEOUS], work),
        with_music(programme("voices"), data, work),
        stamps(work),
    ]
    return {recording.name: recording for recording in found}


def ours(binary: Path, model: str, path: Path, kernels: str = "auto") -> Run:
    environment = {**os.environ, "CARTOUCHE_KERNELS": kernels}
    subprocess.run([binary, "models", "fetch", model], check=True, stdout=subprocess.DEVNULL, env=environment)
    start = time.perf_counter()
    command: list[str | Path] = [binary, "transcribe", path, "--asr-model", model]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment)
    assert process.stdout
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"cartouche failed on {path}")
    text = " ".join(word["text"] for word in json.loads(output)["words"])
    return Run(seconds, usage.ru_utime + usage.ru_stime, text, usage.ru_maxrss / 1024)


def peer(model: str, path: Path, tuned: bool, work: Path) -> Run:
    converted = work / f"ct2-{model}"
    if not converted.exists():
        converter = [str(Path(sys.executable).with_name("ct2-transformers-converter")), "--quantization", "int8"]
        files = ["--copy_files", "tokenizer.json", "preprocessor_config.json"]
        subprocess.run(
            [*converter, "--model", f"openai/whisper-{model}", "--output_dir", converted, *files], check=True
        )
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "1", **(TUNED_ENVIRONMENT if tuned else {})}
    command = [sys.executable, __file__, "--as-peer", str(converted), str(path), str(CORES if tuned else 1)]
    return Run(**json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout))


def be_the_peer(converted: str, path: str, workers: int) -> None:
    """int8, greedy, word times, batches of 8. Each worker has its share of the cores and of the sound."""
    import numpy as np
    from faster_whisper import BatchedInferencePipeline, WhisperModel, decode_audio

    model = WhisperModel(converted, compute_type="int8", cpu_threads=CORES // workers, num_workers=workers)

    def transcribe(audio: np.ndarray) -> str:
        pipeline = BatchedInferencePipeline(model)
        segments, _ = pipeline.transcribe(audio, language="fr", beam_size=1, batch_size=8, word_timestamps=True)
        return " ".join(segment.text for segment in segments)

    start, cpu_start = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(workers) as pool:
        text = " ".join(pool.map(transcribe, np.array_split(decode_audio(path), workers)))
    print(
        json.dumps(
            {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu_start, "text": text}
        )
    )


def rival(name: str, model: str, path: Path, options: argparse.Namespace) -> Run:
    """`stock` is the same model in int8 on ONNX Runtime's own operators, as `models export` writes it."""
    if name == "stock":
        return ours(options.binary, model, path, "portable")
    if name == "turbo":
        return ours(options.binary, "large-v3-turbo", path)
    whisper = "large-v3-turbo" if model in ("cascade", "ensemble", "parakeet") else model
    return peer(whisper, path, name == "tuned", options.work)


def compare(model: str, chosen: list[Recording], options: argparse.Namespace) -> None:
    peers = options.peers
    if peers is None:
        peers = {"cascade": ["tuned", "turbo"], "parakeet": ["stock"]}.get(model, ["tuned"])
    print(f"\n`{model}` on {CORES} cores\n")
    print("| recording | Cartouche | memory | WER |" + "".join(f" {name} | ratio | WER |" for name in peers))
    print("|---" * (4 + 3 * len(peers)) + "|")
    counts = {}
    for recording in chosen:
        runs = [ours(options.binary, model, recording.path), *(rival(n, model, recording.path, options) for n in peers)]
        said = len(spoken_words(recording.reference))
        counts[recording.name] = [said, *(errors(recording.reference, run.text) for run in runs)]
        rates = [100 * count / said for count in counts[recording.name][1:]]
        times = [run.cpu_seconds if options.cpu_time else run.seconds for run in runs]
        line = f"| {recording.name} | {times[0]:.1f} s | {runs[0].megabytes:.0f} MB | {rates[0]:.1f} |"
        for seconds, rate in zip(times[1:], rates[1:], strict=True):
            line += f" {seconds:.1f} s | {seconds / times[0]:.2f} | {rate:.1f} |"
        print(line, flush=True)
    for label, names in (("all", set(counts)), ("not Common Voice", set(counts) - COMMON_VOICE)):
        if names:
            said, *totals = map(sum, zip(*(counts[name] for name in names), strict=True))
            print(f"| {label} |" + "".join(f" | | {100 * total / said:.1f} |" for total in totals))


def main() -> None:
    if sys.argv[1:2] == ["--as-peer"]:
        return be_the_peer(sys.argv[2], sys.argv[3], int(sys.argv[4]))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/cartouche"))
    parser.add_argument("--data", type=Path, default=Path(os.environ.get("CARTOUCHE_TEST_DATA", "../shared/data")))
    parser.add_argument("--work", type=Path, default=Path("target/bench"))
    parser.add_argument("--models", nargs="+", default=["cascade", "parakeet"])
    parser.add_argument("--recordings", nargs="+")
    parser.add_argument("--peers", nargs="*", choices=["tuned", "installed", "turbo", "stock"])
    parser.add_argument("--cpu-time", action="store_true")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    found = recordings(options.data, options.work)
    for model in options.models:
        chosen = [found[name] for name in options.recordings or found]
        compare(model, chosen, options)


if __name__ == "__main__":
    main()
