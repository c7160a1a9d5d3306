"""Measures how cues are moved and coloured on two programmes made here, and what the picture costs on an HD master.

Usage: picture.py CARTOUCHE DATA PHOTOS FOLDER    PHOTOS is examples/data of Debian's opencv-doc
       picture.py CARTOUCHE DATA --cost FOLDER    needs a release build
The programmes and their Transcripts are kept in FOLDER: delete a file to have it made again.
"""

import csv
import json
import random
import resource
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CARTOUCHE, DATA, PHOTOS, FOLDER = (Path(argument).resolve() for argument in sys.argv[1:])
WIDTH, HEIGHT, RATE = 960, 540, 10

# Photographs with no one and no writing in them.
PLACES = [
    "aero1",
    "aero3",
    "aloeL",
    "baboon",
    "building",
    "butterfly",
    "fruits",
    "home",
    "orange",
    "squirrel_cls",
    "starry_night",
    "stuff",
]
# One person plainly seen: the clip, its start and its length.
PEOPLE = [
    ("short_hamilton_clip", 3.2, 3.4),
    ("short_hamilton_clip", 0.0, 0.5),
    ("perspective-video", 10.6, 3.0),
]
TEXTS = [
    "Marie Lenoir",
    "JEAN-PIERRE ROUX",
    "Maire de Saint-Flour (Cantal)",
    "Retraites, la grève continue",
    "LENS 2 - 1 BREST",
    "Je ne pensais pas que ce serait si long.",
]
FONTS = ["DejaVu Sans", "DejaVu Serif", "Liberation Sans", "Liberation Sans Narrow", "Inter", "Liberation Mono"]
# The colour of the text, and its band or outline.
STYLES = [
    "white:box=1:boxcolor=navy",
    "black:box=1:boxcolor=white",
    "white:box=1:boxcolor=0xd01020",
    "black:box=1:boxcolor=gold",
    "white:box=1:boxcolor=black@0.5",
    "white:box=1:boxcolor=0x2090d0",
    "white:borderw=2",
    "yellow:borderw=1",
    "white:shadowx=2:shadowy=2",
]
LOGO = "drawtext=text=TV7:x=w*0.84:y=h*0.82:fontsize=24:fontcolor=white:box=1:boxcolor=red:boxborderw=5"


@dataclass
class Shot:
    start: float
    end: float
    has_speaker: bool
    # The top and bottom of its strap, as shares of the height.
    strap: tuple[float, float] | None


def ffmpeg(*arguments: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True)


def film(name: str) -> list[Shot]:
    """Makes a programme that cuts between turns. Half its shots show a speaker, and half have a strap."""
    rng = random.Random(name)
    with (DATA / f"programmes/{name}.tsv").open() as table:
        turns = [(float(row["start"]), float(row["end"])) for row in csv.DictReader(table, delimiter="\t")]
    # A long turn is cut every 14 seconds or so, wherever its sentences are.
    pieces = [(start, end, max(1, round((end - start) / 14))) for start, end in turns]
    cuts = [round(start + (end - start) * at / count, 1) for start, end, count in pieces for at in range(count)]
    shots, parts, path = [], [], FOLDER / f"{name}.mkv"
    for start, end in zip(cuts, [*cuts[1:], round(turns[-1][1], 1)], strict=True):
        has_speaker, strap = rng.random() < 0.5, None
        if has_speaker:
            clip, at, length = rng.choice(PEOPLE)
            source: list[str | Path] = ["-ss", str(at), "-t", str(length), "-i", DATA / f"video/{clip}.mp4"]
            filters = f"fps={RATE},scale={WIDTH}:{HEIGHT},loop=-1:{int(length * RATE) - 1},setpts=N/{RATE}/TB"
        else:
            source = ["-r", str(RATE), "-i", PHOTOS / f"{rng.choice(PLACES)}.jpg"]
            pan = f"'min(t*{rng.choice([0, 4, 25])},190)':{rng.randrange(200)}"
            filters = f"scale=1152:768,format=yuv420p,loop=-1:1,setpts=N/{RATE}/TB,crop={WIDTH}:{HEIGHT}:{pan}"
        if rng.random() < 0.5:
            size, top = rng.choice([18, 22, 26, 32]), rng.randrange(int(0.78 * HEIGHT), int(0.85 * HEIGHT))
            filters += (
                f",drawtext=text='{rng.choice(TEXTS)}':font={rng.choice(FONTS)}:fontsize={size}:boxborderw=8"
                f":x={rng.choice([90, 160, 280])}:y={top}:fontcolor={rng.choice(STYLES)}"
            )
            strap = (top / HEIGHT, (top + size) / HEIGHT)
        shots.append(Shot(start, end, has_speaker, strap))
        parts.append(FOLDER / f"{name}-{start}.mkv")
        if not path.exists():
            encoding = f"-an -frames:v {round((end - start) * RATE)} -r {RATE} -preset ultrafast -crf 26".split()
            ffmpeg(*source, "-vf", f"{filters},{LOGO},setsar=1,format=yuv420p", *encoding, parts[-1])
    if not path.exists():
        (FOLDER / "parts.txt").write_text("".join(f"file {part.name}\n" for part in parts))
        ffmpeg("-f", "concat", "-i", FOLDER / "parts.txt", "-i", DATA / f"programmes/{name}.flac", "-c", "copy", path)
    return shots


def cues_of(name: str) -> list[dict[str, Any]]:
    transcript, subtitles = FOLDER / f"{name}.transcript.json", FOLDER / f"{name}.subtitles.json"
    if not transcript.exists():
        subprocess.run([CARTOUCHE, "transcribe", FOLDER / f"{name}.mkv", "-o", transcript], check=True)
    subprocess.run([CARTOUCHE, "subtitle", transcript, "--genre", "journal", "-o", subtitles], check=True)
    words, cues = json.loads(transcript.read_text())["words"], json.loads(subtitles.read_text())["cues"]
    spoken = [cue for cue in cues if "words" in cue]
    return [{**cue, "said": (words[cue["words"][0]]["start"], words[cue["words"][1]]["end"])} for cue in spoken]


def score(name: str) -> None:
    shots = film(name)
    counted: Counter[str] = Counter()
    true: Counter[str] = Counter()

    def during(start: float, end: float, least: float) -> list[Shot]:
        return [shot for shot in shots if min(shot.end, end) - max(shot.start, start) > least]

    def count(measure: str, holds: bool) -> None:
        counted[measure] += 1
        true[measure] += holds

    for cue in cues_of(name):
        gap, height = 0.1 + cue.get("row", 0) / 30, len(cue["lines"]) / 15
        top = gap if cue["position"] == "top" else 1 - gap - height
        straps = [shot.strap for shot in during(cue["start"], cue["end"], 0.5) if shot.strap]
        if any(bottom > 0.9 - height for _, bottom in straps):
            count("cues under a strap that clear it", all(top + height <= a or top >= b for a, b in straps))
        elif not any(shot.strap for shot in during(cue["start"], cue["end"], 0)):
            count("cues moved with no text in the way", "moved" in cue["flags"])
        seen = {shot.has_speaker for shot in during(cue["said"][0], cue["said"][1], 0.3)}
        colours = [span["colour"] in ("yellow", "cyan") for line in cue["lines"] for span in line["spans"]]
        if seen == {True}:
            count("cues coloured while their speaker is seen", any(colours))
        elif seen == {False}:
            count("cues over no one that are coloured", all(colours))
    for measure in sorted(counted):
        print(f"{name:8}{measure:44}{true[measure]:3} of {counted[measure]}")


def processor_seconds(*options: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([CARTOUCHE, "transcribe", *options], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cost() -> None:
    """Processor time for a minute of XDCAM-like MPEG-2 and of H.264, both at 1080 lines."""
    for name, codec in (("mpeg2", "mpeg2video -pix_fmt yuv422p -b:v 50M"), ("h264", "libx264 -preset veryfast")):
        clip, master = FOLDER / f"{name}-clip.mkv", FOLDER / f"{name}.mkv"
        if not master.exists():
            source = DATA / "video/perspective-video-with-captions.mp4"
            ffmpeg("-ss", "4", "-i", source, *f"-an -t 6 -r 25 -s 1920x1080 -c:v {codec}".split(), clip)
            sound = DATA / "programmes/voices.flac"
            ffmpeg("-stream_loop", "9", "-i", clip, "-i", sound, "-t", "60", "-c", "copy", master)
        whole = processor_seconds(master)
        speech, shots = (processor_seconds(master, f"--{part}=false") for part in ("shots", "picture"))
        print(f"{name}: recognition {speech:.1f} s, shots {shots - speech:.1f} s, text and faces {whole - shots:.1f} s")


FOLDER.mkdir(exist_ok=True)
if "--cost" in sys.argv:
    cost()
else:
    score("voices")
    score("dense")
