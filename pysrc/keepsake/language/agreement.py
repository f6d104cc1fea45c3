"""Finding the verbs that agree with a subject: "I often *cook* and *love* it"."""

import re
from collections.abc import Iterator, Sequence

from keepsake.language.english import MODALS, is_adverb, is_participle, word_set

# After "and", these start a new predicate even if an infinitive or a relative clause came between.
_STANCE_VERBS = word_set(
    """am prefer dislike hate love like enjoy avoid despise detest loathe adore refuse want need
    prioritize prioritise believe appreciate do"""
)
_VERBS = _STANCE_VERBS | word_set(
    """are were have live work own play speak eat drink sing write read teach go get make take
    find think know use keep wear drive ride run swim cook bake buy sell spend feel hope wish try
    follow consider choose seek require rely learn listen attend manage maintain build grow give
    come stay sleep wake smoke volunteer collect suffer struggle tend become bring send tell ask
    see lead meet pay sit lose win opt stick thrive commute meditate knit sew draw watch visit
    consume include depend belong develop deploy identify specialize specialise pray favor favour
    miss earn lack care skip carry understand remember forget perform compete participate create
    weigh trust distrust steer tolerate insist reject resist disapprove admire cherish
    recycle donate adopt invest translate compose publish organise organize operate supervise
    explore seem let put hold hear owe worry relax refrain abstain restrict ensure"""
)
# These are nouns as often as verbs: "I like music and dance", but "I sing and dance every day".
_VERBS_OR_NOUNS = word_set(
    """dance travel study walk hike cycle bike paint exercise train shop fish hunt camp ski surf
    jog climb code design plan dream help coach rent share practice practise value focus support
    look talk fly lift garden clean host review test ship release report research program act
    start finish leave call check move stream race farm raise serve fix repair handle store fear
    aim vote file book grade order edit crave limit"""
)
# Before a noun these describe it: "live music", "work trips".
_TAKES_NO_OBJECT = word_set("live work sleep")
_NOUNS_WHEN_LAST = word_set("love drink play hope care use trust")
_OPENS_OBJECT = word_set(
    """a an the my our his her their it them every each to at on in for with from as about by
    some no all two three four five six twice once daily there home up out near alone abroad outside
    nights weekends full-time part-time hard late early well"""
)
_NOUN_PHRASES = {"dislike for", "love for", "need for", "love songs", "love stories", "use cases"}
_SUBORDINATORS = word_set("that which who whose where when while because if since unless whether")
_FREQUENCIES = word_set("always never often usually rarely seldom")
_SUBJECTS = word_set("i we you he she they")
_COORDINATORS = word_set("and but or nor yet so then , ;")
_AUXILIARIES = MODALS | word_set("do did")
_CAUSATIVES = word_set("make makes let lets help helps")


def agreeing_verbs(words: Sequence[str], subject: int) -> Iterator[int]:
    """The positions of the finite verbs of the pronoun at `subject`. Words are in lower case."""
    verb = _after_adverbs(words, subject + 1)
    if verb == len(words) or not words[verb][0].isalpha():
        return
    yield verb
    embedded = _governs_verbs(words, verb)
    for position in range(verb + 1, len(words)):
        word = words[position]
        if word in _SUBJECTS or word in ".!?":
            return
        if position <= verb:
            continue
        if word in _SUBORDINATORS or word in _CAUSATIVES or _opens_infinitive(words, position):
            embedded = True
        elif word in _COORDINATORS:
            candidate = _after_adverbs(words, position + 1)
            if _continues(words, position, candidate, verb, embedded):
                verb = candidate
                embedded = _governs_verbs(words, verb)
                yield verb


def is_base_verb(word: str) -> bool:
    return word in _VERBS or word in _VERBS_OR_NOUNS


def _at(words: Sequence[str], position: int) -> str:
    return words[position] if position < len(words) else ""


def _after_adverbs(words: Sequence[str], position: int) -> int:
    while position < len(words):
        if words[position] in ("kind", "sort") and _at(words, position + 1) == "of":
            position += 2
        elif is_adverb(words[position]) or words[position] in (
            "myself",
            "pretty",
            "neither",
            "either",
        ):
            position += 1
        elif words[position] == "," and "," in words[position + 2 : position + 6]:
            if words[position - 1] not in _SUBJECTS:
                break
            position = words.index(",", position + 2) + 1
        else:
            break
    return position


def _governs_verbs(words: Sequence[str], verb: int) -> bool:
    """Whether bare verbs follow, as in "can read and write" or "do not drink or smoke"."""
    if words[verb] == "do":
        return _at(words, verb + 1) == "not"
    if words[verb] == "have":
        following = _at(words, _after_adverbs(words, verb + 1))
        return following != "been" and is_participle(following)
    return words[verb] in _AUXILIARIES


def _opens_infinitive(words: Sequence[str], position: int) -> bool:
    if words[position] != "to":
        return False
    following = _at(words, _after_adverbs(words, position + 1))
    if following in ("work", "dance") and words[position - 1] in ("go", "walk", "cycle", "drive"):
        return False
    before = words[position - 1]
    return following == "be" or is_base_verb(following) or before in _STANCE_VERBS


def _continues(words: Sequence[str], link: int, candidate: int, verb: int, embedded: bool) -> bool:
    """Whether the word at `candidate`, after the coordinator at `link`, is another finite verb."""
    word, following = _at(words, candidate), _at(words, candidate + 1)
    if word in MODALS:
        return True
    # Whatever follows "and never" is a verb, unless it completes "am" or "have".
    is_habit = words[candidate - 1] in _FREQUENCIES and not re.search(r"(?:ing|ed|ly|s)$", word)
    is_verb = is_base_verb(word) or (is_habit and words[verb] != "am" and word not in _OPENS_OBJECT)
    if not is_verb or following in ("of", "is", "are") or f"{word} {following}" in _NOUN_PHRASES:
        return False
    if word in ("are", "were") and words[verb] not in ("are", "were", "have"):
        return False
    if words[link] == "," and (word == "like" or "and" not in words[candidate:]):
        return False
    if embedded:
        return _leaves_embedding(words[link], word, following)
    if link == verb + 1 or candidate > link + 1 or words[link] == "but":
        return True
    if words[link] == "or" or word in _TAKES_NO_OBJECT:
        return following in _OPENS_OBJECT or is_adverb(following)
    return _reads_as_verb(words[verb], word, following)


def _leaves_embedding(link: str, word: str, following: str) -> bool:
    """ "I like to bake and *sing*" stays in its infinitive; "…and *hate* gyms" leaves it."""
    if link != "and":
        return link in ("but", "so")
    if word in ("do", "have"):
        return following in ("not", "no", "been")
    return word in _STANCE_VERBS and following[:1].isalnum()


def _reads_as_verb(main_verb: str, word: str, following: str) -> bool:
    """Whether a word after "and" is a verb, and not one more object of the main verb."""
    ends = not following[:1].isalnum()
    if word not in _VERBS_OR_NOUNS:
        return not (ends and word in _NOUNS_WHEN_LAST)
    if main_verb in _STANCE_VERBS and main_verb != "am":
        return following in ("a", "an", "the", "my", "every", "to")
    if following in _OPENS_OBJECT or is_adverb(following):
        return True
    return not ends and (main_verb in ("work", "live") or word in ("study", "value", "coach"))
