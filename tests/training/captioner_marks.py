"""Marked speech to the spans that the model learns."""

import tempfile
import unittest
from pathlib import Path

from captioner import marks
from captioner.batches import batches
from captioner.export import SHIPPED, load
from captioner.labels import ACTIONS, LEVELS


def read(*lines):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "journal-1.txt")
        path.write_text("".join(f"A\t{line}\n" for line in lines), encoding="utf-8")
        return marks.read(path)


class Marks(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.model = load(SHIPPED)

    def edits(self, line):
        [[passage]] = read(line)
        (batch,) = batches([passage], self.model, None)
        words, labels = [word.text for word in passage.words], batch.spans[0]
        return {
            " ".join(words[start : start + extra + 1]): (ACTIONS[action], LEVELS[level])
            for start, extra in (labels[..., 0] > 0).nonzero().tolist()
            for action, level in [labels[start, extra].tolist()]
        }

    def test_neighbouring_drops_may_also_be_made_together(self):
        expected = {"Bon,": ("drop", 1), "vraiment,": ("drop", 2), "Bon, vraiment,": ("drop", 2)}
        self.assertEqual(self.edits("{1:Bon,} {2:vraiment,} il pleut !"), expected)

    def test_a_mark_inside_a_word_takes_the_whole_word(self):
        self.assertEqual(self.edits("{2:Sachez qu'}il pleut."), {"Sachez qu'il": ("to_stem", 2)})
        self.assertEqual(self.edits("Je vois qu'{1:en fait} Paul dort."), {"qu'en fait": ("to_elision", 1)})

    def test_a_replacement_covers_only_the_words_that_change(self):
        self.assertEqual(self.edits("Il voit {2:un tout petit chat>un chat}."), {"tout petit": ("drop", 2)})

    def test_a_listed_rewording_is_learnt_whatever_word_it_elides_before(self):
        documents = read(*(f"Il part {{2:afin d'>pour }}{verb}." for verb in ("agir", "aider", "oublier")))
        other = read("Il {2:procède à un examen de>examine} tout.")
        marks.label_replacements(documents + other, {"afin de": "pour"})
        actions = [passage.words[2].mark.action for document in documents + other for passage in document]
        self.assertEqual(actions, ["replace", "replace", "replace", "reword"])
