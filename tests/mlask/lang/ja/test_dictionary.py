"""The features that we read from the dictionary's files are those that MeCab itself prints."""

import shlex

import fugashi
import unidic_lite

from mlask.lang.ja import tagger
from mlask.lang.ja.normalization import normalize
from mlask.tables import read_table
from training import TEXT


def test_every_word_has_the_features_that_mecab_prints():
    folder = unidic_lite.DICDIR
    arguments = ["-r", f"{folder}/mecabrc", "-d", folder, "-O", "", "-F", r"%m\t%H\n"]
    mecab = fugashi.GenericTagger(shlex.join(arguments))
    texts = [row["text"] for _, row in read_table(TEXT / "ja/objections.tsv", ["text"])]
    # Characters of every script, alone and in runs, reach each entry for unknown words.
    codes = [*range(0x21, 0x3400), *range(0x3400, 0x20100, 37)]
    texts += [f"{chr(code)}、あの{chr(code)}{chr(code + 1)}{chr(code)}さんが" for code in codes]
    for text in texts:
        normalized = normalize(text)
        lines = mecab.parse(normalized.text).split("\n")[:-1]
        expected = [tagger._word(*line.split("\t")) for line in lines]
        assert tagger.tag(text, normalized).words == expected
