"""Everything in `kaoiro.conversation` that is English.

`text_rules` has the patterns that read English, and `texts` has what kaoiro writes in it.
The signal phrases and the models' weights are data, in `mlask_lexicons/en`.
"""

from kaoiro.conversation.lang.en import text_rules, texts
from kaoiro.conversation.language import DialogueLanguage
from mlask.lang.en import ENGLISH
from mlask.lang.en.tagger import EXCLAMATION, QUESTION, STOP

LANGUAGE = DialogueLanguage(
    analyzer=ENGLISH,
    texts=texts,
    notation=text_rules.NOTATION,
    letters_per_unit=2.4,
    valence_counts=True,
    sentence_ends=(STOP, QUESTION, EXCLAMATION),
    user_clauses=text_rules.user_clauses,
    agent_clauses=text_rules.agent_clauses,
    terms_of=text_rules.terms_of,
    sentences_of=text_rules.sentences_of,
    letters_of=text_rules.letters_of,
    asks=text_rules.asks,
    names_a_topic=text_rules.names_a_topic,
)
