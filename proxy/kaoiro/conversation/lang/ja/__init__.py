"""Everything in `kaoiro.conversation` that is Japanese.

`text_rules` has the patterns that read Japanese, and `texts` has what kaoiro writes in it.
The signal phrases and the models' weights are data, in `mlask_lexicons/ja`.
"""

from kaoiro.conversation.lang.ja import text_rules, texts
from kaoiro.conversation.language import DialogueLanguage
from mlask.lang.ja import JAPANESE
from mlask.lang.ja.tagger import QUESTION, STOP

LANGUAGE = DialogueLanguage(
    analyzer=JAPANESE,
    texts=texts,
    notation=text_rules.NOTATION,
    letters_per_unit=1,
    valence_counts=False,
    sentence_ends=(STOP, QUESTION, "！"),
    user_clauses=text_rules.user_clauses,
    agent_clauses=text_rules.agent_clauses,
    terms_of=text_rules.TERM.findall,
    sentences_of=text_rules.sentences_of,
    letters_of=text_rules.letters_of,
    asks=text_rules.asks,
    names_a_topic=text_rules.names_a_topic,
)
