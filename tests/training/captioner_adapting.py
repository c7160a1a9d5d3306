"""From an archive to subtitles. Its `sport` has cues of one line and drops an adverb, and its `magazine` does neither."""

import contextlib
import io
import itertools
import json
import os
import random
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import torch
from captioner import adapt, export, styling
from captioner.labels import BREAKS
from captioner.model import Model
from captioner.network import Network
from common import command
from harness import cartouche, train

WHO = ["Les joueurs du club", "Nos voisins du quartier", "Les enfants du village", "Les élus de la région"]
DID = ["ont {}visité le stade", "ont {}quitté la salle", "ont {}rejoint le port", "ont {}traversé la place"]
HOW = ["avec leurs familles.", "sous une pluie fine.", "pour la fête du sport.", "devant les caméras."]
ADVERB = "joyeusement"


def subtitles(sentences, genre):
    if genre == "sport":
        return "".join(f"{who} <eob> {did.format('')} <eob> {how} <eob>\n" for who, did, how in sentences)
    return "".join(f"{who} <eol> {did.format(ADVERB + ' ')} <eob> {how} <eob>\n" for who, did, how in sentences)


def speech(sentences):
    words, at = [], 1.0
    for word in subtitles(sentences, "magazine").split():
        if not word.startswith("<"):
            start, at = at, at + (len(word) + 1) / 20
            words.append({"text": word, "start": start, "end": at})
    return json.dumps({"words": words})


class Adapting(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        sentences = random.Random(0).sample(list(itertools.product(WHO, DID, HOW)), 64)
        cls.unseen = sentences[:12]
        for genre, taught in {"sport": sentences[12:38], "magazine": sentences[38:]}.items():
            cls.write(f"genres/{genre}.toml", f'tag = "{genre}"\ncaption_model = "../model"')
            for split, chosen in {"train": taught, "test": cls.unseen}.items():
                cls.write(f"archive/{genre}/{split}/one.tagged", subtitles(chosen, genre))
                cls.write(f"archive/{genre}/{split}/one.json", speech(chosen))
        cls.corpus, cls.model = cls.home / "corpus.jsonl", cls.home / "model"
        cls.cartouche("corpus", "add", cls.home / "archive")
        cls.cartouche("corpus", "export", "-o", cls.corpus)
        options = ["--epochs", 100, "--threads", 1, "--cartouche", os.environ["CARTOUCHE"]]
        cls.printed = train("captioner.adapt", cls.corpus, "--out", cls.model, *options)

    @classmethod
    def write(cls, name, text):
        (cls.home / name).parent.mkdir(parents=True, exist_ok=True)
        (cls.home / name).write_text(text, encoding="utf-8")
        return cls.home / name

    @classmethod
    def cartouche(cls, *arguments):
        folders = {"CARTOUCHE_DATA_DIR": str(cls.home / "data"), "CARTOUCHE_GENRES_DIR": str(cls.home / "genres")}
        return cartouche(*arguments, **folders)

    def adapt(self, *arguments):
        """In this process, which has PyTorch loaded. Gives the exit status and the messages."""
        arguments = ["adapt", "--threads", 1, "--cartouche", os.environ["CARTOUCHE"], *arguments]
        messages = io.StringIO()
        with mock.patch("sys.argv", list(map(str, arguments))), contextlib.redirect_stderr(messages):
            try:
                with contextlib.redirect_stdout(messages):
                    command.run(adapt.main)
            except SystemExit as end:
                return end.code, messages.getvalue()
        return 0, messages.getvalue()

    def test_the_command_ends_with_the_old_and_new_scores(self):
        rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in self.printed.strip().splitlines()]
        self.assertEqual(rows[0], ["genre", "held out", "old", "new"])
        scores = {(genre, name): (float(old), float(new)) for genre, name, old, new in rows[2:]}
        self.assertLess(*scores["sport", "Sigma"])
        self.assertGreater(*scores["magazine", "break loss"])
        self.assertEqual({path.name for path in self.model.iterdir()}, {"model.json", "model.onnx", "tokenizer.json"})

    def test_a_wrong_tag_breaks_worse(self):
        def sigma(genre, tag):
            theirs, ours = self.write("theirs.tagged", subtitles(self.unseen, genre)), self.home / "ours.tagged"
            self.cartouche("segment", theirs, "--genre", tag, "-o", ours)
            return json.loads(self.cartouche("score", ours, "--reference", theirs, "--json"))["sigma"]

        for right, wrong in itertools.permutations(["sport", "magazine"]):
            self.assertGreater(sigma(right, right), sigma(right, wrong) + 10)

    def test_subtitles_are_legal_and_drop_what_the_genre_drops(self):
        def adverbs(genre):
            out = self.home / "out.vtt"
            self.cartouche("subtitle", self.write("speech.json", speech(self.unseen)), "--genre", genre, "-o", out)
            self.cartouche("check", out)
            return out.read_text(encoding="utf-8").count(ADVERB)

        self.assertEqual(adverbs("magazine"), len(self.unseen))
        self.assertLess(adverbs("sport"), len(self.unseen) / 2)

    def test_fine_tuning_goes_on_from_an_adapted_model_and_survives_an_interruption(self):
        def tuned(name):
            out = self.home / name
            return self.adapt(self.corpus, "--from", self.model, "--genre", "sport", "--epochs", 2, "--out", out)

        def save_and_stop(*arguments, save=styling.save):
            save(*arguments)
            raise KeyboardInterrupt

        with mock.patch.object(styling, "save", save_and_stop):
            self.assertEqual(tuned("resumed")[0], 130)
        status, messages = tuned("resumed")
        self.assertEqual(status, 0, messages)
        self.assertNotIn("round 1", messages)
        self.assertNotIn("magazine", messages)
        tuned("whole")
        start, whole, resumed = (export.load(self.home / name) for name in ("model", "whole", "resumed"))
        torch.testing.assert_close(resumed.style.state_dict(), whole.style.state_dict())
        others = 1 + start.genre_tag("magazine")
        self.assertTrue(start.style.features[others].any())
        self.assertTrue(torch.equal(whole.style.features[others], start.style.features[others]))
        self.assertFalse(torch.equal(whole.style.features[0], start.style.features[0]))

    def test_a_folder_of_version_1_sets_the_breaks_and_can_be_adapted(self):
        shipped, old = export.load(export.SHIPPED), self.home / "version-1"
        network = Network(shipped.network.pieces.num_embeddings, len(shipped.tags), export.VERSION_1_SHAPE)
        # This one asks for a cue break after every word.
        with torch.no_grad():
            network.breaks.bias[BREAKS.index("cue")] = 100
        export.save(Model(network, shipped.tokenizer, shipped.tags, shipped.languages), old)
        self.assertEqual(json.loads((old / "model.json").read_bytes())["version"], 1)
        text = self.write("text.txt", subtitles(self.unseen, "magazine"))
        built_in, own = (self.cartouche("segment", text, *options) for options in ([], ["--caption-model", old]))
        self.assertGreater(own.count("<eob>"), built_in.count("<eob>"))
        status, messages = self.adapt(self.corpus, "--from", old, "--epochs", 1, "--out", self.home / "from-version-1")
        self.assertEqual(status, 0, messages)

    def test_bad_input_is_named_and_nothing_is_written(self):
        text, out = self.corpus.read_text(encoding="utf-8"), self.home / "refused"
        only_train = "".join(line for line in text.splitlines(True) if json.loads(line)["split"] == "train")
        faults = {
            "No such file": [self.home / "missing.jsonl"],
            "has no pairs": [self.write("empty.jsonl", "\n")],
            "line 1: this is not a whole line of JSON": [self.write("news.srt", "Bonsoir.")],
            f"line {text.count(chr(10))}: this is not a whole line": [self.write("cut.jsonl", text[:-20])],
            "`words` is missing": [self.write("bare.jsonl", text.replace('"words"', '"mots"'))],
            "no programme in the `test` split": [self.write("train.jsonl", only_train)],
            "no words in the model's languages": [self.write("de.jsonl", text.replace('"fr"', '"de"'))],
            "choose among magazine, sport": [self.corpus, "--genre", "jeu"],
            "not a caption model's folder": [self.corpus, "--from", self.home],
            "already holds a model": [self.corpus, "--out", self.model],
            "cannot write in": [self.corpus, "--out", self.corpus / "model"],
            "not a whole number": [self.corpus, "--epochs", 0],
        }
        for message, arguments in faults.items():
            with self.subTest(message):
                status, messages = self.adapt("--out", out, *arguments)
                self.assertEqual(status, 2)
                self.assertIn(message, messages)
                self.assertFalse(out.exists())
