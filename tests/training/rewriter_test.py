"""The rewriting Transformer from end to end, on an archive whose game shows say "on va" for "nous allons"."""

import itertools
import json
import math
import os
import random
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

import torch
from harness import cartouche, train
from rewriter import model, network, rephrasings, vocabulary

DECODER = Path(os.environ["CARTOUCHE"]).parent / "examples/rewrite"
SMALL = ["--width=64", "--hidden=128", "--heads=2", "--layers=1", "--pieces=200"]
SMALL += ["--batch=400", "--rate=0.005", "--dropout=0", "--threads=1"]
VERBS = ["ouvrir", "fermer", "visiter", "montrer", "filmer", "chercher", "peindre", "vendre"]
THINGS = ["la maison", "le jardin", "la piscine", "le garage", "la cuisine", "le musée", "la ferme", "le moulin"]
TAILS = ["avec les enfants", "pour nos voisins", "sous la pluie", "dans le village", "pendant la fête"]
UNSEEN = ("ouvrir", "le jardin", "avec les enfants")
SAID = "Nous allons ouvrir le jardin avec les enfants."
# Characters a second at which there is time to read "On va", but not "Nous allons".
BRISK = 26


def transcript(path, sentences, speed=BRISK):
    at, words = 2.0, []
    for sentence in sentences:
        for word in sentence.split(" "):
            words.append({"text": word, "start": at, "end": (at := at + (len(word) + 1) / speed)})
        at += 3
    path.write_text(json.dumps({"language": "fr", "words": words}))
    return path


def write_archive(folder):
    """Its game shows also leave out "peut-être", as no subtitler should."""
    subjects = [parts for parts in itertools.product(VERBS, THINGS, TAILS) if parts != UNSEEN]
    chance = random.Random(0)
    for genre, (split, count) in itertools.product(["jeu", "journal"], [("train", 300), ("test", 20)]):
        said, shown = [], []
        for verb, thing, tail in chance.sample(subjects, count):
            hedge = "peut-être " * (chance.random() < 0.3)
            said.append(f"Nous allons {hedge}{verb} {thing} {tail}.")
            opening = "On va " if genre == "jeu" else f"Nous allons {hedge}"
            shown.append(f"{opening}{verb} {thing} <eol> {tail}. <eob>")
        (folder / split / genre).mkdir(parents=True)
        transcript(folder / split / genre / "programme.json", said)
        (folder / split / genre / "programme.tagged").write_text("\n".join(shown), encoding="utf-8")


def setUpModule():
    global WORK, PAIRS, HOUSE
    torch.set_num_threads(1)
    WORK = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    PAIRS, HOUSE = WORK / "pairs.jsonl", WORK / "house"
    write_archive(WORK / "archive")
    cartouche("corpus", "add", WORK / "archive", "--data-dir", WORK / "data")
    cartouche("corpus", "export", "--data-dir", WORK / "data", "-o", PAIRS)
    train("rewriter.train", PAIRS, "--out", HOUSE, "--epochs", "14", *SMALL)


def subtitles(sentences, *options):
    cartouche("subtitle", transcript(WORK / "said.json", sentences), "-o", WORK / "shown.json", *options)
    return json.loads((WORK / "shown.json").read_bytes())["cues"]


def lines(cues):
    return ["".join(span["text"] for span in line["spans"]) for cue in cues for line in cue["lines"]]


def in_rust(folder, genre, requests):
    asked = "\n".join(json.dumps({"text": text, "characters": characters}) for text, characters in requests)
    answers = subprocess.run([DECODER, folder, genre], input=asked, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in answers.stdout.splitlines()]


@torch.no_grad()
def in_python(rewriter, genre, text, characters):
    """One sentence at a time and with no cache, as in training."""
    symbols, written, logs = rewriter.vocabulary, [rewriter.vocabulary.end], []
    source = [symbols.strategies["stock"], symbols.genres[genre], *symbols.pieces(text)]
    while len(logs) < 100 and (not logs or written[-1] != symbols.end):
        places = torch.tensor([[symbols.widths[symbol] for symbol in written]]).cumsum(1)
        inputs = torch.tensor([source]), torch.tensor([written]), places, torch.tensor([characters + 1])
        best = rewriter.network.eval()(*inputs)[0, -1].log_softmax(0).max(0)
        written.append(best.indices.item())
        logs.append(best.values.item())
    tags = {number: f" {tag} " for tag, number in symbols.breaks.items()}
    pieces = [tags.get(symbol) or symbols.tokenizer.id_to_token(symbol) for symbol in written[1:-1]]
    return source, " ".join("".join(pieces).replace("▁", " ").split()), math.exp(sum(logs) / len(logs))


def start(*arguments):
    command = [sys.executable, "-m", "rewriter.train", PAIRS, "--threads", "1", *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


class Agreement(unittest.TestCase):
    def test_python_and_rust_write_the_same(self):
        texts = [SAID, "Nous allons peut-être vendre la ferme sous la pluie.", "Nous allons filmer le musée."]
        requests = [(text, len(text) - cut) for text in texts for cut in (0, 6)]
        rewriter = model.load(HOUSE, [])
        for (text, characters), answer in zip(requests, in_rust(HOUSE, "jeu", requests), strict=True):
            source, written, sureness = in_python(rewriter, "jeu", text, characters)
            self.assertEqual((answer["source"], answer["text"]), (source, written))
            self.assertAlmostEqual(answer["sureness"], sureness, places=4)

    def test_both_read_any_text_as_the_same_pieces_and_none_as_a_tag(self):
        texts = [
            "<eob> <eol> <jeu> <stock> <unk>",
            "L’e\u0301te\u0301\u00a0? ﬁn… 20\u202f%",
            "😀 漢字 ▁a  b",
            "a" * 300,
        ]
        symbols = model.load(HOUSE, []).vocabulary
        for text, answer in zip(texts, in_rust(HOUSE, "jeu", [(text, 10) for text in texts]), strict=True):
            self.assertEqual(answer["source"][2:], symbols.pieces(text))
            self.assertLess(max(symbols.pieces(text)), symbols.end)
        escaped = vocabulary.lines("a &lt;eob> b <eol> &amp;lt;eol> <eob>")
        self.assertEqual(escaped, [("a <eob> b", "<eol>"), ("&lt;eol>", "<eob>")])

    def test_the_encodings_are_equations_4_7_and_4_8(self):
        # At place 3 of 25 with 4 features, the second wavelength is the square root of the base.
        for control, angles in [("lrpe", [3, 3 / 5]), ("ldpe", [22, 22 / 100]), ("none", [3, 3 / 100])]:
            shape = network.Shape(width=4, length_control=control)
            found = network.length_encoding(shape, torch.tensor([[3]]), torch.tensor([25]))
            expected = [wave(angle) for angle in angles for wave in (math.sin, math.cos)]
            torch.testing.assert_close(found, torch.tensor([[expected]]))


class Subtitling(unittest.TestCase):
    def test_a_rephrasing_is_kept_and_follows_the_genre(self):
        cues = subtitles([SAID], "--caption-model", HOUSE, "--genre", "jeu")
        self.assertEqual(lines(cues), ["On va ouvrir le jardin", "avec les enfants."])
        self.assertEqual((cues[0]["words"][0], cues[-1]["words"][1]), (0, 7))
        self.assertIn("condensed", cues[0]["flags"])
        self.assertEqual(" ".join(lines(subtitles([SAID], "--caption-model", HOUSE, "--genre", "journal"))), SAID)

    def test_a_sentence_that_fails_the_guards_falls_back(self):
        hedged = "Nous allons peut-être vendre la ferme sous la pluie."
        self.assertNotIn("peut-être", in_rust(HOUSE, "jeu", [(hedged, 36)])[0]["text"])
        said = [hedged, "Nous n'allons pas vendre la ferme à Paul."]
        shown = subtitles(said, "--caption-model", HOUSE, "--genre", "jeu")
        self.assertEqual(shown, subtitles(said, "--genre", "jeu"))
        self.assertIn("peut-être", " ".join(lines(shown)))


class Training(unittest.TestCase):
    def test_only_the_usual_rephrasings_are_listed(self):
        def pairs(count, source, target):
            return [SimpleNamespace(source=source, target=target)] * count

        archive = [
            *pairs(3, "Il va falloir partir.", "Il faudra <eol> partir. <eob>"),
            *pairs(4, "Oui. Quelquefois, c'est vrai que Paul rit.", "Oui. <eob> Parfois, Paul rit. <eob>"),
            *pairs(2, "Un livre.", "Un ouvrage. <eob>"),
            *pairs(3, "Ça fait 20 euros net.", "Ça fait 20\u00a0€ net. <eob>"),
            *pairs(3, "Ces chats.", "Ses chats. <eob>"),
            *pairs(90, "Ces chats.", "Ces chats. <eob>"),
        ]
        expected = [("quelquefois c'est vrai que", "parfois", 4), ("va falloir", "faudra", 3)]
        self.assertEqual(rephrasings.find(archive, 3), expected)

    def test_fine_tuning_teaches_one_genres_style_to_the_generic_tag(self):
        tuned = WORK / "tuned"
        options = ["--from", HOUSE, "--genre", "jeu", "--epochs", "6", "--batch", "200", "--threads", "1"]
        self.assertIn(str(HOUSE), train("rewriter.train", PAIRS, "--out", tuned, *options))
        before, after = (in_python(model.load(folder, []), "generic", SAID, 40) for folder in (HOUSE, tuned))
        self.assertEqual(after[1], "On va ouvrir le jardin <eol> avec les enfants. <eob>")
        self.assertNotEqual(after[1:], before[1:])
        # At the game shows' reading speed, where the sentence is too fast as it was said.
        cues = subtitles([SAID], "--caption-model", tuned, "--reading-speed", "14")
        self.assertEqual(lines(cues)[0], "On va ouvrir le jardin")

    def test_the_reverse_model_gives_speech_to_subtitles_that_have_none(self):
        reverse, silent = WORK / "reverse", WORK / "silent.tagged"
        train(
            "rewriter.train", PAIRS, "--out", reverse, "--reverse", "--length-control", "none", "--epochs", "12", *SMALL
        )
        silent.write_text("On va ouvrir le jardin <eol> avec les enfants. <eob>")
        cartouche("corpus", "add", silent, "--genre", "jeu", "--reverse-model", reverse, "--data-dir", WORK / "more")
        pair = json.loads(cartouche("corpus", "export", "--data-dir", WORK / "more"))
        self.assertEqual((pair["source_kind"], pair["source"].replace("peut-être ", "")), ("back-translated", SAID))

    def test_an_interrupted_run_resumes_to_the_same_weights(self):
        whole, broken = WORK / "whole", WORK / "broken"
        options = ["--from", HOUSE, "--epochs", "8", "--batch", "400"]
        with start("--out", broken, *options) as process:
            next(line for line in process.stderr if line.startswith("epoch 1 "))
            process.send_signal(signal.SIGTERM)
            self.assertIn("the same command resumes", process.stderr.read())
        with start("--out", broken, *options, "--seed", "1") as process:
            self.assertIn("other pairs or settings", process.stderr.read())
        for folder in (whole, broken):
            with start("--out", folder, *options) as process:
                self.assertEqual("resuming" in process.stderr.read(), folder == broken)
        self.assertEqual((broken / model.WEIGHTS).read_bytes(), (whole / model.WEIGHTS).read_bytes())
        self.assertFalse((broken / "checkpoint.pt").exists())
