"""Reads every sample with Cartouche and with ttconv, then has outside tools read what Cartouche writes.

Usage: against_ttconv.py CARTOUCHE DATA
"""

import io
import json
import logging
import re
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import imschrm.doc_sequence
import imschrm.hrm
import ttconv.imsc.reader
import ttconv.srt.reader
import ttconv.stl.reader
import ttconv.vtt.reader
from lxml import etree
from ttconv import model
from ttconv.isd import ISD
from ttconv.stl.config import STLReaderConfiguration
from ttconv.style_properties import FontStyleType, StyleProperties

CARTOUCHE, DATA = sys.argv[1], Path(sys.argv[2])

# These files read differently in ttconv, for reasons that docs/formats.md gives.
SPACES_KEPT = ["0062-002_modified", "0074-001", "0077-001", "0077-002", "0086-001", "0087-001"]
SPACES_KEPT += [f"0091-00{number}" for number in range(1, 10)]
OVERLAPS_KEPT = ["contained_tti", "overlapping_tti", "two_contained_tti"]
DIFFERENT = {f"requirement-{name}.stl" for name in SPACES_KEPT} | {f"{name}.stl" for name in OVERLAPS_KEPT}
DIFFERENT |= {"referential_styling.ttml", "Color007.ttml"}
REPEATS_DROPPED = ["id", "lines", "regionanchor", "scroll", "viewportanchor"]
DIFFERENT |= {f"regions-{name}.vtt" for name in REPEATS_DROPPED} | {"stylesheets.vtt"}
# None of these files is valid WebVTT.
MALFORMED = ["bad-signature", "arrows", "nulls", "timings-60", "timings-eof", "timings-garbage"]
REFUSED = {f"{name}.vtt" for name in [*MALFORMED, "timings-too-long", "timings-too-short"]}


def ttconv_document(path):
    if path.suffix == ".stl":
        with path.open("rb") as file:
            return ttconv.stl.reader.to_model(file, STLReaderConfiguration(program_start_tc="TCP"))
    if path.suffix in (".ttml", ".xml"):
        tree = ET.parse(path)
        if path.name == "france2-excerpt.ttml":
            tree.getroot().set("{http://www.w3.org/ns/ttml#parameter}frameRate", "25")
        return ttconv.imsc.reader.to_model(tree)
    with path.open(encoding="utf-8-sig") as file:
        if path.suffix == ".vtt":
            return ttconv.vtt.reader.to_model(file)
        # With its alignment_tags option, ttconv loses the cues that have no such tag.
        return ttconv.srt.reader.to_model(io.StringIO(re.sub(r"\{\\an\d\}", "", file.read())))


def letters(element):
    """Each character with its colour and slant."""
    if isinstance(element, model.Br):
        yield "\n", None
    elif isinstance(element, model.Text):
        span = element.parent()
        lit = tuple(channel >= 128 for channel in span.get_style(StyleProperties.Color).components[:3])
        look = (lit, span.get_style(StyleProperties.FontStyle) is not FontStyleType.normal)
        yield from ((c, look) for c in element.get_text())
    else:
        for child in element:
            yield from letters(child)
        if isinstance(element, model.P):
            yield "\n", None


def screen(characters, looks):
    lines = "".join(c for c, _ in characters).split("\n")
    text = sorted(" ".join(line.split()) for line in lines if line.strip())
    return text, sorted(item for item in characters if looks and not item[0].isspace())


def changes(states):
    kept = [(0.0, ([], []))]
    for time, state in states:
        if abs(time - kept[-1][0]) < 1e-6:
            kept.pop()
        if not kept or state != kept[-1][1]:
            kept.append((time, state))
    return kept


def shown_by_ttconv(path, looks):
    sequence = ISD.generate_isd_sequence(ttconv_document(path), is_multithreaded=False)
    states = [(float(t), screen([c for r in isd.iter_regions() for c in letters(r)], looks)) for t, isd in sequence]
    if states and states[-1][1][0]:
        states.append((states[-1][0] + 10, ([], [])))
    return changes(states)


def shown_by_cartouche(cues, looks):
    names = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"]

    def characters(cue):
        for line in cue["lines"]:
            for span in line["spans"]:
                lit = tuple(bool(names.index(span["colour"]) >> bit & 1) for bit in range(3))
                yield from ((c, (lit, span.get("italic", False))) for c in span["text"])
            yield "\n", None

    times = sorted({cue[edge] for cue in cues for edge in ("start", "end")})
    active = ([cue for cue in cues if cue["start"] <= time < cue["end"]] for time in times)
    return changes(
        (t, screen([c for cue in on for c in characters(cue)], looks)) for t, on in zip(times, active, strict=True)
    )


def difference(ours, theirs, tolerance=0.0011):
    for a, b in zip(ours, theirs, strict=False):
        if abs(a[0] - b[0]) > tolerance or a[1] != b[1]:
            return f"ours {a}\n  ttconv {b}"[:900]
    return None if len(ours) == len(theirs) else f"ours {ours[len(theirs) :]}\n  ttconv {theirs[len(ours) :]}"[:900]


def convert(source, *arguments):
    return subprocess.run([CARTOUCHE, "convert", source, *arguments], capture_output=True, text=True, check=False)


def cues_of(source, folder):
    result = convert(source, "-o", folder / "read.json")
    return json.loads((folder / "read.json").read_text())["cues"] if result.returncode == 0 else result.stderr


def reading(folder):
    suffixes = (".ttml", ".xml", ".stl", ".srt", ".vtt")
    paths = [path for path in sorted((DATA / "formats").rglob("*")) if path.suffix in suffixes]
    assert len(paths) > 250
    same = 0
    for path in paths:
        cues = cues_of(path, folder)
        if isinstance(cues, str):
            if path.name not in REFUSED or ": line " not in cues:
                yield f"{path.name} is refused: {cues.strip()}"
            continue
        found = difference(shown_by_cartouche(cues, True), shown_by_ttconv(path, True))
        same += not found
        if bool(found) != (path.name in DIFFERENT) or path.name in REFUSED:
            yield f"{path.name}: {found or 'is listed as different or refused, but is the same'}"
    print(f"{same} of {len(paths)} samples read as in ttconv, {len(DIFFERENT)} differ, {len(REFUSED)} are refused")


class Overloads(imschrm.hrm.EventHandler):
    def __init__(self):
        self.found = []

    def error(self, message, _index, offset, *_rest):
        self.found.append(f"{message} at {float(offset)}")


def awkward_subtitles(rate):
    spans = [
        [{"text": "-Où êtes-vous passé, hélas, cet été", "colour": "yellow"}],
        [{"text": "Œuvre ", "colour": "green"}, {"text": "à 5 £", "colour": "cyan"}, {"text": " ça ♪"}],
        [{"text": "a < b && c --> d <i>e</i> &amp; ]]>"}],
        [{"text": "{\\an8} &copy <!-- R&D"}, {"text": " dit-il", "italic": True, "colour": "magenta"}],
    ]
    frames = [25, 120, 1790, 1900, 18000, 18100, 108000, 108123]
    times = [round(float(frame / Fraction(rate)), 6) for frame in frames]
    cues = [
        {
            "start": start,
            "end": end,
            "position": ["top", "bottom"][index % 2],
            "lines": [{"spans": [{"colour": "white"} | span for span in spans[(index + k) % 4]]} for k in (0, 0, 1)],
        }
        for index, (start, end) in enumerate(list(pairwise(times))[::2])
    ]
    return {"frame_rate": rate, "cues": cues}


def writing(folder):
    schema = etree.XMLSchema(etree.parse(DATA / "formats/ebu-tt-d-xsd/ebutt_d.xsd"))
    sources = [DATA / "formats/france2-excerpt.ttml", DATA / "formats/french-sample.stl"]
    for name, content in [("empty", {"cues": []})] + [
        (r[:2], awkward_subtitles(r)) for r in ("25", "24", "30000/1001")
    ]:
        sources.append(folder / f"{name}.json")
        sources[-1].write_text(json.dumps(content))
    for source in sources:
        cues = cues_of(source, folder)
        for name in ("ebu.ttml", "francetv.ttml", "out.stl", "out.vtt", "out.srt") if cues else ("ebu.ttml",):
            path = folder / name
            result = convert(source, "-o", path, "--ttml-dialect", "francetv" if "france" in name else "ebu-tt-d")
            assert result.returncode == 0, result.stderr
            # Teletext has no italics, and France TV's times are frames at 25 a second.
            looks = path.suffix != ".stl" or source.suffix != ".json"
            ours, theirs = shown_by_cartouche(cues, looks), shown_by_ttconv(path, looks)
            if found := difference(ours, theirs, 0.0201 if "france" in name else 0.0011):
                yield f"{source.name} as {name}: {found}"
            if name == "ebu.ttml" and not schema.validate(etree.parse(path)):
                yield f"{source.name} fails the schema: {schema.error_log}"
            if path.suffix == ".ttml":
                overloads = Overloads()
                documents = [(0, None, path.read_text())]
                imschrm.hrm.validate(imschrm.doc_sequence.iter_isd(documents, 0), overloads, 0)
                yield from (f"{source.name} as {name}: {overload}" for overload in overloads.found)
    print(f"{len(sources)} sources written in each format and read by ttconv, the schema and imschrm")


if __name__ == "__main__":
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        faults = [*reading(Path(scratch)), *writing(Path(scratch))]
    sys.exit("\n".join(faults) or None)
