#!/usr/bin/env python3
"""A small registry for Cartouche's feeds: it offers the files of one folder, and saves their results in another.

    python3 examples/registry.py PROGRAMMES RESULTS --token SECRET --port 8090

Each file is an item, with its name as its id. If PROGRAMMES/subtitles/ has a file of the same name, whatever its
extension, that is the item's reference, and the result is training pairs. docs/integrating.md gives the wire format.
"""

from __future__ import annotations

import argparse
import hmac
import json
import shutil
import tempfile
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

PAGE_ITEMS = 100
RESULTS = {"application/ttml+xml": ".ttml", "application/x-ndjson": ".pairs.jsonl"}


class Registry(BaseHTTPRequestHandler):
    programmes: Path
    results: Path
    token: str

    def do_GET(self) -> None:
        if not self.authorised():
            return
        url = urlsplit(self.path)
        name = unquote(url.path.removeprefix("/media/"))
        if url.path == "/registry":
            self.send_page(after=parse_qs(url.query).get("after", [""])[0])
        elif name in self.names() or name in self.references().values():
            self.send_file(self.programmes / name)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        if not self.authorised():
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", "0")))
        name = unquote(self.headers.get("Cartouche-External-Id", ""))
        if self.path != "/results" or name not in self.names():
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        # A result can arrive twice. Saving it under the item's name makes that harmless.
        suffix = RESULTS.get(self.headers.get_content_type(), ".problem.json")
        with tempfile.NamedTemporaryFile(dir=self.results, prefix=".", delete=False) as draft:
            draft.write(body)
        Path(draft.name).replace(self.results / (name + suffix))
        self.send_response(HTTPStatus.NO_CONTENT)
        self.end_headers()

    def authorised(self) -> bool:
        if hmac.compare_digest(self.headers.get("Authorization", "").encode(), f"Bearer {self.token}".encode()):
            return True
        self.send_error(HTTPStatus.UNAUTHORIZED)
        return False

    def names(self) -> list[str]:
        """The files on offer. To add a programme, copy it in under a name that starts with a dot, and rename it once it
        is whole.
        """
        return sorted(p.name for p in self.programmes.iterdir() if p.is_file() and not p.name.startswith("."))

    def references(self) -> dict[str, str]:
        return {path.stem: f"subtitles/{path.name}" for path in self.programmes.glob("subtitles/[!.]*")}

    def send_page(self, after: str) -> None:
        names = [name for name in self.names() if name > after]
        items = [{"id": name, "title": name, "media_url": f"/media/{quote(name)}"} for name in names[:PAGE_ITEMS]]
        references = self.references()
        for item in items:
            if reference := references.get(Path(item["id"]).stem):
                item["reference_url"] = f"/media/{quote(reference)}"
        following = f"/registry?after={quote(names[PAGE_ITEMS - 1])}" if len(names) > PAGE_ITEMS else None
        body = json.dumps({"items": items, "next": following}).encode()
        self.send_head("application/json", len(body))
        self.wfile.write(body)

    def send_file(self, path: Path) -> None:
        with path.open("rb") as file:
            self.send_head("application/octet-stream", path.stat().st_size)
            shutil.copyfileobj(file, self.wfile)

    def send_head(self, media_type: str, length: int) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(length))
        self.end_headers()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programmes", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--token", required=True)
    parser.add_argument("--port", type=int, default=8090)
    arguments = parser.parse_args()
    arguments.results.mkdir(parents=True, exist_ok=True)
    Registry.programmes, Registry.results, Registry.token = arguments.programmes, arguments.results, arguments.token
    with ThreadingHTTPServer(("127.0.0.1", arguments.port), Registry) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
