"""All that is particular to a language. Other packages use these names and no others.

Most questions are put to a reading of one text: an `Utterance` of the user's, the `FactText` of a
memory, a prompt's `intent_of`, a `ClientText`, or the `People` in any of them. The functions
compare texts, or cut them into words. Lists of words and phrases are in data/.
"""

from keepsake.language.claims import claim_of
from keepsake.language.commands import Forget, Remember, parse_command
from keepsake.language.comparing import Relation, can_both_hold, relation
from keepsake.language.corrections import opinions_of_rule, read_remarks
from keepsake.language.detection import (
    fits_multilingual,
    fold,
    is_surely_english,
    needs_multilingual,
)
from keepsake.language.evidence import is_borne_out
from keepsake.language.facts import FactPart, FactText
from keepsake.language.housekeeping import ClientText, are_label_fields
from keepsake.language.inserted import without_inserted
from keepsake.language.intent import intent_of
from keepsake.language.negation import is_negated
from keepsake.language.overlap import (
    attributes,
    comparable,
    copies,
    is_rare,
    may_repeat,
    restates,
    sentences,
    shared_words,
    terms,
    tokens_of,
    uncommon_words,
    words_only_in,
)
from keepsake.language.own_voice import in_own_voice, typed_sentences
from keepsake.language.people import People, synonyms_of
from keepsake.language.periods import MONTHS, WEEKDAYS, named_time
from keepsake.language.quotations import QUOTED, gist, is_quoted, quoted, quoted_words
from keepsake.language.referents import Referents
from keepsake.language.search_words import (
    FILLER_WORDS,
    FUNCTION_WORDS,
    REQUEST_WORDS,
    WordClass,
    possessions,
    read_word,
    without_idioms,
)
from keepsake.language.stems import stem
from keepsake.language.styles import Opinion, Trait, traits
from keepsake.language.utterances import Utterance
from keepsake.language.word_lists import read_list

__all__ = [
    "FILLER_WORDS",
    "FUNCTION_WORDS",
    "MONTHS",
    "QUOTED",
    "REQUEST_WORDS",
    "WEEKDAYS",
    "ClientText",
    "FactPart",
    "FactText",
    "Forget",
    "Opinion",
    "People",
    "Referents",
    "Relation",
    "Remember",
    "Trait",
    "Utterance",
    "WordClass",
    "are_label_fields",
    "attributes",
    "can_both_hold",
    "claim_of",
    "comparable",
    "copies",
    "fits_multilingual",
    "fold",
    "gist",
    "in_own_voice",
    "intent_of",
    "is_borne_out",
    "is_negated",
    "is_quoted",
    "is_rare",
    "is_surely_english",
    "may_repeat",
    "named_time",
    "needs_multilingual",
    "opinions_of_rule",
    "parse_command",
    "possessions",
    "quoted",
    "quoted_words",
    "read_list",
    "read_remarks",
    "read_word",
    "relation",
    "restates",
    "sentences",
    "shared_words",
    "stem",
    "synonyms_of",
    "terms",
    "tokens_of",
    "traits",
    "typed_sentences",
    "uncommon_words",
    "without_idioms",
    "without_inserted",
    "words_only_in",
]
