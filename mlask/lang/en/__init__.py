"""English: its spelling, its words and its grammar.

- A word's *key* is its lower-case spelling, with contractions and chat spellings written out:
  "dont" is the two words do and not, and "u" is you.
- The *vocabulary* is the common words. Any other word could be a name, and no model sees it.
- A *lead* is the part of a clause that comes before a phrase. English shifters stand there.
"""

from mlask.lang.en.emotemes import find_emotemes
from mlask.lang.en.expressions import read_in_context, shifters_of
from mlask.lang.en.foreign import SCRIPT, fit, load_identifier
from mlask.lang.en.matching import EnglishPhraseTable, phrase_key
from mlask.lang.en.normalization import normalize
from mlask.lang.en.tagger import tag
from mlask.language import Language, ToneTrust

ENGLISH = Language(
    code="en",
    name="English",
    script=SCRIPT,
    normalize=normalize,
    tag=tag,
    fit=fit,
    preload=load_identifier,
    phrase_table=EnglishPhraseTable,
    phrase_key=phrase_key,
    find_emotemes=find_emotemes,
    shifters_of=shifters_of,
    read_in_context=read_in_context,
    # People labelled several times as much text as for Japanese, so tone is trusted sooner.
    tone_trust=ToneTrust(
        after_scope=0.75, of_calm=0.35, of_calm_despite_feeling=0.6, of_opposite=0.6
    ),
)
