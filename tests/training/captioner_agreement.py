"""PyTorch, through export, to what src/caption/model reads: the same pieces, tags, labels and scores."""

import json
import os
import random
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import torch
from captioner import export, subtitles
from captioner.batches import batches
from captioner.labels import ACTIONS, CLASSES, RELATIONS, ROLES, Passage, Word
from captioner.style import shifted
from captioner.training import read

ROOT = Path(__file__).parents[2]
AWKWARD = [
    "«\u00a0Aujourd’hui\u00a0» 1\u202f500\u00a0€ c'est-à-dire 13,60\u00a0% qu'est-ce\u00a0? 20h30 -5 n°\u00a03 m²",
    "E\u0301te\u0301 ŒUVRE cœur ﬁn Ａ ½ … ... İstanbul Straße Đoković anti\u00adgel mot\u200bvide \u200b \u00a0",
    '<s> </s> <unk> <eol> <eob> stock generic ▁ a▁b \\ " \t \x00 ♪ 😀 👩‍👩‍👧 日本語 Москва مرحبا',
    "anticonstitutionnellement-parlant,\u00a0vraiment\u00a0?! https://exemple.fr/a_b?c=1 " + "x" * 300,
    "Oui.",
    "Euh, je, je pense que bon, le le ministre va, va venir, tu vois.",
]
# A new genre, one with the name of a strategy, one that ships, and one that the model lacks.
GENRES = ["meteo", "direct", "journal", "cuisine"]


def passages():
    rng = random.Random(0)
    documents = subtitles.read_breaks(ROOT / "onnx/data/breaks/magazine-written.txt")
    plain = [passage for document in documents for passage in document][:40]
    texts = [[word.text for word in passage.words] for passage in plain] + [line.split(" ") for line in AWKWARD]
    letters = [chr(point) for point in [*range(0x21, 0x250), *range(0x300, 0x370), *range(0x2000, 0x2190)]]
    texts += [["".join(rng.choices(letters, k=3)) for _ in range(20)] for _ in range(5)]
    strategies = ["stock", "direct"]
    sentences = [[Word(word, opens_turn=rng.random() < 0.1) for word in text] for text in texts]
    return [Passage(words, rng.choice(GENRES), rng.choice(strategies)) for words in sentences]


def from_rust(folder):
    questions = [
        {"words": [(w.text, w.opens_turn) for w in p.words], "genre": p.genre, "strategy": p.strategy}
        for p in passages()
    ]
    (folder / "questions.json").write_text(json.dumps(questions))
    test = ["cargo", "test", "--quiet", "--locked", "--lib", "--", "--ignored", "every_question_from_python"]
    done = subprocess.run(
        test, check=False, cwd=ROOT, env=os.environ | {"QUESTIONS": str(folder)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((folder / "answers.json").read_bytes())


def from_python(model, passage):
    (batch,) = batches([passage], model, None)
    scores = read(model, batch)
    if model.style:
        scores = shifted(scores, model.style.eval()(scores, *batch.inputs).detach(), batch.inputs[2])
    breaks, roles, count = scores.breaks, scores.roles.float(), len(passage.words)
    # Rust adds the two kinds of rewording together.
    kinds = [["drop"], ["to_stem"], ["replace", "reword"]]
    actions = torch.tensor([[float(name in kind) for kind in kinds] for name in ACTIONS])
    words = [
        {
            "odds": (breaks[0, i, 1:].logsumexp(0) - breaks[0, i, 0]).item(),
            "cue_odds": (breaks[0, i, 2] - breaks[0, i, 1]).item(),
            "head": scores.heads[0, i].argmax().item(),
            "relation": RELATIONS[scores.relations[0, i].argmax()],
            "class": CLASSES[scores.classes[0, i].argmax()],
            "spans": (scores.spans[0, i, : count - i].softmax(-1) @ actions).tolist(),
            "level": (scores.levels[0, i, 0].softmax(0) @ torch.tensor([1.0, 2.0, 3.0])).item(),
            **dict(zip(ROLES, roles[0, i].softmax(0).tolist(), strict=True)),
        }
        for i in range(count)
    ]
    return {
        "tags": batch.inputs[0][0].tolist(),
        "pieces": [model.pieces(w.text) for w in passage.words],
        "words": words,
    }


def column(answers, name):
    return [word[name] for answer in answers for word in answer["words"]]


def spans(answers):
    return torch.tensor([span for word in column(answers, "spans") for span in word])


class Agreement(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        torch.set_num_threads(1)
        torch.manual_seed(0)
        home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.shipped, cls.adapted = export.load(export.SHIPPED), export.load(export.SHIPPED)
        # Every weight of a random style counts, which is not so of one trained on a few sentences.
        style = cls.adapted.open_style(set(GENRES[:2]))
        torch.nn.init.normal_(style.words, std=0.1)
        torch.nn.init.normal_(style.features, std=0.1)
        export.save(cls.adapted, home / "adapted")
        cls.of_shipped = from_rust(shutil.copytree(export.SHIPPED, home / "shipped"))
        cls.of_adapted = from_rust(home / "adapted")

    def agree(self, model, rust):
        python = [from_python(model, passage) for passage in passages()]
        for passage, ours, theirs in zip(passages(), python, rust, strict=True):
            self.assertEqual((ours["tags"], ours["pieces"]), (theirs["tags"], theirs["pieces"]), passage)
        # The runtime rounds each product's input to 8 bits, so scores are close, and a few close calls go the other way.
        for name in ("head", "relation", "class"):
            same = [ours == theirs for ours, theirs in zip(column(python, name), column(rust, name), strict=True)]
            self.assertGreater(sum(same) / len(same), 0.93, name)
        for name in ("odds", "cue_odds", "filler", "restart", "optional"):
            ours, theirs = (torch.tensor(column(answers, name)) for answers in (python, rust))
            errors = (ours.sigmoid() - theirs.sigmoid() if "odds" in name else ours - theirs).abs()
            self.assertLess(errors.mean(), 0.02, name)
            self.assertLess(errors.quantile(0.99), 0.2, name)
        ours, theirs = spans(python), spans(rust)
        likely = (ours > 0.1) | (theirs > 0.1)
        self.assertGreater(likely.sum(), 50)
        self.assertLess((ours - theirs)[likely].abs().mean(), 0.06)
        ours, theirs = (torch.tensor(column(answers, "level")) for answers in (python, rust))
        self.assertLess((ours - theirs).abs().mean(), 0.06)

    def test_the_shipped_model_gives_the_same_in_both(self):
        self.agree(self.shipped, self.of_shipped)

    def test_an_adapted_model_gives_the_same_in_both(self):
        self.agree(self.adapted, self.of_adapted)

    def test_a_style_moves_breaks_and_edits_and_nothing_else(self):
        for name in ("head", "relation", "class"):
            self.assertEqual(column(self.of_adapted, name), column(self.of_shipped, name))
        for name in ("filler", "restart", "odds", "cue_odds", "optional"):
            before, after = (torch.tensor(column(answers, name)) for answers in (self.of_shipped, self.of_adapted))
            moved = (after - before).abs().max()
            self.assertTrue(moved < 1e-5 if name in ("filler", "restart") else moved > 0.1, (name, moved))
        self.assertGreater((spans(self.of_adapted) - spans(self.of_shipped)).abs().max(), 0.1)
