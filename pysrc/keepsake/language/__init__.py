"""All that is particular to a language. Only `learning` may reach past these names."""

from keepsake.language.commands import Forget, Remember, parse_command
from keepsake.language.detection import fits_multilingual, needs_multilingual
from keepsake.language.english import MONTHS, WEEKDAYS, comparable
from keepsake.language.housekeeping import (
    are_label_fields,
    asks_for_label,
    holds_history_tag,
    holds_transcript,
    may_ask_for_label,
    names_label,
    packed_turns,
    sets_labelling_task,
)
from keepsake.language.inserted import without_inserted
from keepsake.language.intent import intent_of
from keepsake.language.overlap import (
    attributes,
    copies,
    may_repeat,
    restates,
    sentences,
    shared_words,
    terms,
    uncommon_words,
    words_only_in,
)
from keepsake.language.people import (
    mentions,
    names_in,
    people_in,
    relations_in,
    subject_name,
    synonyms_of,
    tells_of_a_household,
)
from keepsake.language.periods import named_time
from keepsake.language.pronouns import (
    addresses_user,
    as_own_words,
    as_spoken_by,
    opening_of,
    without_subject,
)
from keepsake.language.quotations import gist, is_quoted, quoted, quoted_words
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
from keepsake.language.word_lists import read_list

__all__ = [
    "FILLER_WORDS",
    "FUNCTION_WORDS",
    "MONTHS",
    "REQUEST_WORDS",
    "WEEKDAYS",
    "Forget",
    "Remember",
    "WordClass",
    "addresses_user",
    "are_label_fields",
    "as_own_words",
    "as_spoken_by",
    "asks_for_label",
    "attributes",
    "comparable",
    "copies",
    "fits_multilingual",
    "gist",
    "holds_history_tag",
    "holds_transcript",
    "intent_of",
    "is_quoted",
    "may_ask_for_label",
    "may_repeat",
    "mentions",
    "named_time",
    "names_in",
    "names_label",
    "needs_multilingual",
    "opening_of",
    "packed_turns",
    "parse_command",
    "people_in",
    "possessions",
    "quoted",
    "quoted_words",
    "read_list",
    "read_word",
    "relations_in",
    "restates",
    "sentences",
    "sets_labelling_task",
    "shared_words",
    "stem",
    "subject_name",
    "synonyms_of",
    "tells_of_a_household",
    "terms",
    "uncommon_words",
    "without_idioms",
    "without_inserted",
    "without_subject",
    "words_only_in",
]
