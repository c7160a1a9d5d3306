"""Feeds speech to `cartouche live` at its own pace, and prints the figures of docs/live.md.

Run it on an idle machine: it takes as long as the recordings last. With `--step 0.5` the sound is fed at once and time
is the stream's own, which gives the delay of the algorithm alone, the same on any machine.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from pathlib import Path
from typing import IO, Any

from recognition import Recording, errors, joined, rows, spoken_words, with_music

Cue = dict[str, Any]
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error"]
KEY = "the-key-of-the-live-benchmark"
# The delay at the start of a run and at its end is the median over this many seconds.
EDGE_SECONDS = 90


def recording(name: str, data: Path, work: Path) -> Recording:
    if name == "spontaneous":
        folders = ["sppas-fr", "readalongs-fr", "france-inter-1998"]
        return joined(name, [data / "speech" / folder for folder in folders], work)
    if name == "music":
        return with_music(recording("voices", data, work), data, work)
    if name == "talk":
        return Recording(name, next((data / "speech/radio-talk").glob("*.[mwo]*")), "")
    path = data / "programmes" / f"{name}.flac"
    return Recording(name, path, " ".join(row["text"] for row in rows(path.with_suffix(".tsv"))))


def shown(cue: Cue) -> str:
    return " ".join("".join(span["text"] for span in line["spans"]) for line in cue["lines"])


def said(cue: Cue) -> str:
    """The cue's text with its condensing undone."""
    text = shown(cue)
    for edit in reversed(cue.get("edits", [])):
        text = text[: edit["at"]] + edit["said"] + text[edit["at"] + len(edit["shown"]) :]
    return text


def resident_megabytes(pid: int) -> float:
    """The memory that the process has allocated, without the models' mapped files."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith("RssAnon")), 0)


def follow(path: Path, options: argparse.Namespace) -> list[Cue]:
    """When paced, each cue's `delay` is measured here, from the first byte of the transport stream."""
    source = [*FFMPEG, *([] if options.step else ["-re"]), "-stream_loop", str(options.loops - 1), "-i", str(path)]
    source += ["-af", f"atempo={options.tempo}", "-ar", "48000", "-c:a", "aac", "-muxdelay", "0.1", "-f", "mpegts", "-"]
    environment = {**os.environ, "CARTOUCHE_LIVE_STEP_SECONDS": str(options.step)}
    command = [options.binary, "live", "-", "--asr-model", options.model]
    live = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
    began: list[float] = []

    def feed(sink: IO[bytes]) -> None:
        with subprocess.Popen(source, stdout=subprocess.PIPE) as ffmpeg, sink:
            assert ffmpeg.stdout
            while piece := os.read(ffmpeg.stdout.fileno(), 1 << 16):
                began[:] = began or [time.monotonic()]
                sink.write(piece)
                sink.flush()

    threading.Thread(target=feed, args=[live.stdin], daemon=True).start()
    assert live.stdout
    cues = []
    for line in live.stdout:
        cue = json.loads(line) | {"megabytes": resident_megabytes(live.pid)}
        if not options.step:
            cue["delay"] = time.monotonic() - began[0] - cue["speech"][0]
        cues.append(cue)
    if live.wait():
        sys.exit(f"cartouche failed on {path}")
    return [cue for cue in cues if cue["kind"] == "speech"]


def as_a_file(path: Path, options: argparse.Namespace) -> str:
    command = [options.binary, "transcribe", path, "--asr-model", options.model]
    words = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["words"]
    return " ".join(word["text"] for word in words)


def row(speech: Recording, options: argparse.Namespace) -> str:
    cues = follow(speech.path, options)
    (options.work / f"live-{speech.name}.jsonl").write_text("".join(json.dumps(cue) + "\n" for cue in cues))
    first = [cue for cue in cues if cue["start"] < EDGE_SECONDS]
    last = [cue for cue in cues if cue["start"] > cues[-1]["start"] - EDGE_SECONDS]
    delays, lags = [cue["delay"] for cue in cues], [cue["start"] - cue["speech"][0] for cue in cues]
    rates = "| |"
    if speech.reference and (options.loops, options.tempo) == (1, 1):
        texts = [" ".join(map(said, cues)), as_a_file(speech.path, options)]
        count = len(spoken_words(speech.reference))
        rates = "| " + " | ".join(f"{100 * errors(speech.reference, text) / count:.1f}" for text in texts)

    def ends(field: str, digits: int) -> str:
        return ", ".join(f"{statistics.median(cue[field] for cue in part):.{digits}f}" for part in (first, last))

    return (
        f"| {speech.name} | {statistics.median(delays):.1f} s | {max(delays):.1f} s | {ends('delay', 1)} s "
        f"| {statistics.median(lags):.1f} s | {max(lags):.1f} s "
        f"| {100 * statistics.mean('fast' in cue['flags'] for cue in cues):.0f}% "
        f"| {statistics.mean(len(shown(cue)) for cue in cues):.0f} {rates} | {ends('megabytes', 0)} MB |"
    )


def takeover(path: Path, options: argparse.Namespace) -> float:
    """Kills the worker of a live job on an HLS source, and gives the seconds until the next cue from another."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        settings = {"DATA_DIR": f"{folder}/data", "API_KEY": KEY, "OUTBOUND_ALLOW": "127.0.0.1", "LOG_FORMAT": "json"}
        environment = os.environ | {f"CARTOUCHE_{name}": value for name, value in settings.items()}
        started: list[subprocess.Popen[str]] = []

        def start(command: list[Any], ready: str) -> str:
            """Gives the first line of the command's output that holds `ready`."""
            process = subprocess.Popen(
                command, env=environment, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
            started.append(process)
            assert process.stdout
            return next(line for line in process.stdout if ready in line) if ready else ""

        def request(url: str, body: dict[str, Any] | None = None) -> Any:
            headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
            data = json.dumps(body).encode() if body else None
            return urllib.request.urlopen(urllib.request.Request(url, data, headers), timeout=60)

        try:
            worker = [options.binary, "worker", "--asr-model", options.model]
            port = start([sys.executable, "-um", "http.server", "-b", "127.0.0.1", "0"], "port").split()[5]
            start([*FFMPEG, "-re", "-i", path.resolve(), "-c:a", "aac", "-hls_time", "2", "channel.m3u8"], "")
            server = [options.binary, "serve", "--workers", "0", "--listen", "127.0.0.1:0"]
            jobs = json.loads(start(server, "listening"))["url"] + "/v1/jobs"
            start(worker, "the models are ready")
            doomed = started[-1]
            time.sleep(3)
            job = json.load(request(jobs, {"live": True, "media_url": f"http://127.0.0.1:{port}/channel.m3u8"}))
            names = (line[6:].strip() for line in request(f"{jobs}/{job['id']}/live") if line.startswith(b"event:"))
            next(name for name in names if name == b"cue")
            start(worker, "the models are ready")
            doomed.kill()
            killed = time.monotonic()
            for wanted in (b"gap", b"cue"):
                next(name for name in names if name == wanted)
            return time.monotonic() - killed
        finally:
            for process in reversed(started):
                process.terminate()
                process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda name: Path(name).resolve())
    parser.add_argument("--data", type=Path, default=Path(os.environ.get("CARTOUCHE_TEST_DATA", "../shared/data")))
    parser.add_argument("--work", type=Path, default=Path("target/bench"))
    parser.add_argument("--model", default="cascade")
    names = ["voices", "dense", "spontaneous", "music", "talk"]
    parser.add_argument("--recordings", nargs="*", default=["voices"], choices=names)
    parser.add_argument("--step", type=float, default=0, help="feed the sound at once, in steps of so many seconds")
    parser.add_argument("--loops", type=int, default=1, help="play each recording so many times over")
    parser.add_argument("--tempo", type=float, default=1, help="speed the speech up by this factor")
    parser.add_argument("--no-takeover", action="store_true")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    print(
        "| recording | delay, median | longest | first and last 90 s | on screen, median | longest | fast cues "
        "| characters a cue | WER | WER as a file | memory, first and last 90 s |\n" + "|---" * 11 + "|"
    )
    for name in options.recordings:
        print(row(recording(name, options.data, options.work), options), flush=True)
    if not options.step and not options.no_takeover:
        seconds = takeover(recording("voices", options.data, options.work).path, options)
        print(f"\nFrom a worker's death to cues again: {seconds:.1f} s")


if __name__ == "__main__":
    main()
