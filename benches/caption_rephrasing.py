"""Measures condensing with a language model's recorded answers, and prints that table of docs/language-model.md.

onnx/python benches/caption_rephrasing.py [--cartouche BINARY] [--prompts FILE] [--cues FOLDER]

A server on this machine replays the answers. To measure a real model, use caption_condensing.py with
CARTOUCHE_LANGUAGE_MODEL_URL set.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from caption_condensing import BREATHLESS, LIVELY, speech
from captioner.marks import at_level
from captioner.sources import OWN_DATA
from common import command

SPEECH, WORDS = OWN_DATA / "held-out/politique-autain-attal-bardella-2.txt", 3000
ANSWERS = Path(__file__).with_name("rephrasing-answers.txt")


def letters(text: str) -> str:
    return re.sub(r"\W", "", text).lower()


def replay(answers: Iterable[str], requests: list[Any]) -> ThreadingHTTPServer:
    """A server that answers each sentence with its recorded line, and keeps the requests."""
    recorded = {letters(at_level(line, 0)): line for line in answers}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request)
            asked = [line for line in map(json.loads, request["messages"][1]["content"].split("\n")) if "n" in line]
            content = "\n".join(f"{line['n']}: {recorded.get(letters(line['text']), line['text'])}" for line in asked)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"model": "replay", "choices": [{"message": {"content": content}}]}).encode())

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def measure(cartouche: Path, words: list[dict[str, Any]], url: str, shown: Path) -> list[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as said:
        json.dump({"words": words}, said)
        said.flush()
        variables = os.environ | {"CARTOUCHE_LANGUAGE_MODEL_URL": url, "CARTOUCHE_LANGUAGE_MODEL_PARALLEL": "1"}
        subprocess.run([cartouche, "subtitle", said.name, "-o", shown], env=variables, check=True)
    subtitles = json.loads(shown.read_bytes())
    cues, record = subtitles["cues"], subtitles.get("language_model")
    lines = ["".join(span["text"] for span in line["spans"]) for cue in cues for line in cue["lines"]]
    kept = sum(len(line.removeprefix("-")) + 1 for line in lines) / sum(len(word["text"]) + 1 for word in words)
    flagged = [f"{sum(flag in cue['flags'] for cue in cues) / len(cues):.0%}" for flag in ("fast", "reworded")]
    verified = f"{record['edits_verified']} of {record['edits_proposed']}" if record else ""
    return [f"{1 - kept:.1%}", str(len(cues)), *flagged, verified]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cartouche", type=Path, default=Path("target/release/cartouche"))
    parser.add_argument("--prompts", type=Path, help="write the requests of the first run here, as JSON Lines")
    parser.add_argument("--cues", type=Path, help="keep the subtitles in this folder, to read them")
    arguments = parser.parse_args()
    if arguments.cues:
        arguments.cues.mkdir(parents=True, exist_ok=True)
    requests: list[Any] = []
    url = f"http://127.0.0.1:{replay(ANSWERS.read_text(encoding='utf-8').splitlines(), requests).server_port}/v1"
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for speed in (LIVELY, BREATHLESS):
            words = speech(SPEECH, speed)[0][:WORDS]
            for name, address in (("built-in", ""), ("replayed", url)):
                shown = Path(arguments.cues or scratch, f"{name}-{speed}.json")
                rows.append([str(speed), name, *measure(arguments.cartouche, words, address, shown)])
            if arguments.prompts and speed == LIVELY:
                numbered = ({"id": number, **request} for number, request in enumerate(requests, 1))
                lines = "".join(json.dumps(request, ensure_ascii=False) + "\n" for request in numbered)
                arguments.prompts.write_text(lines, encoding="utf-8")
    command.table(["characters a second", "edits", "saved", "cues", "`fast`", "`reworded`", "edits verified"], rows)


if __name__ == "__main__":
    main()
