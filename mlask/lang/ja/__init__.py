"""Japanese: its spelling, its words and its grammar.

- A word's *key* is its UniDic lemma, with grammar words unified: 無い and ず are both ない.
- A word's *letters* are its surface with katakana turned into hiragana.
- An *ending* is the chain of auxiliaries and set phrases after a phrase: 楽しく「なかった」.
- A *lead* is the part of a clause that comes before a phrase.
"""

from mlask.lang.ja.emotemes import find_emotemes
from mlask.lang.ja.expressions import read_in_context, shifters_of
from mlask.lang.ja.foreign import SCRIPT, fit
from mlask.lang.ja.matching import JapanesePhraseTable
from mlask.lang.ja.normalization import normalize
from mlask.lang.ja.phrases import phrase_key
from mlask.lang.ja.tagger import tag
from mlask.language import Language, ToneTrust

JAPANESE = Language(
    code="ja",
    name="Japanese",
    script=SCRIPT,
    normalize=normalize,
    tag=tag,
    fit=fit,
    phrase_table=JapanesePhraseTable,
    phrase_key=phrase_key,
    find_emotemes=find_emotemes,
    shifters_of=shifters_of,
    read_in_context=read_in_context,
    tone_trust=ToneTrust(after_scope=0.8, of_calm=0.6, of_calm_despite_feeling=0.9, of_opposite=2),
)
