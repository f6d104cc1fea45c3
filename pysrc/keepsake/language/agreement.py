"""Finding the verbs that agree with a subject: "I often *cook* and *love* it"."""

from collections.abc import Iterator, Sequence

from keepsake.language.english import is_adverb, is_base_verb, is_participle
from keepsake.language.word_lists import listed


def agreeing_verbs(words: Sequence[str], subject: int) -> Iterator[int]:
    """The positions of the finite verbs of the pronoun at `subject`. Words are in lower case."""
    verb = _after_adverbs(words, subject + 1)
    if verb == len(words) or not words[verb][0].isalpha():
        return
    yield verb
    embedded = _governs_verbs(words, verb)
    for position in range(verb + 1, len(words)):
        word = words[position]
        if word in listed("subject") or word in ".!?":
            return
        if position <= verb:
            continue
        if word in listed("embeds") or _opens_infinitive(words, position):
            embedded = True
        elif word in listed("coordinator"):
            candidate = _after_adverbs(words, position + 1)
            if _continues(words, position, candidate, verb, embedded):
                verb = candidate
                embedded = _governs_verbs(words, verb)
                yield verb


def _at(words: Sequence[str], position: int) -> str:
    return words[position] if position < len(words) else ""


def _after_adverbs(words: Sequence[str], position: int) -> int:
    while position < len(words):
        if " ".join(words[position : position + 2]) in ("kind of", "sort of"):
            position += 2
        elif is_adverb(words[position]) or words[position] in listed("before_verb"):
            position += 1
        elif words[position] == "," and "," in words[position + 2 : position + 6]:
            if words[position - 1] not in listed("subject"):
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
    return words[verb] in listed("modal") or words[verb] == "did"


def _opens_infinitive(words: Sequence[str], position: int) -> bool:
    if words[position] != "to":
        return False
    following = _at(words, _after_adverbs(words, position + 1))
    if following in ("work", "dance") and words[position - 1] in ("go", "walk", "cycle", "drive"):
        return False
    before = words[position - 1]
    return following == "be" or is_base_verb(following) or before in listed("stance_verb")


def _continues(words: Sequence[str], link: int, candidate: int, verb: int, embedded: bool) -> bool:
    """Whether the word at `candidate`, after the coordinator at `link`, is another finite verb."""
    word, following = _at(words, candidate), _at(words, candidate + 1)
    if word in listed("modal"):
        return True
    # Whatever follows "and never" is a verb, unless it completes "am" or "have".
    is_bare = not (word.endswith(("ing", "ed", "ly", "s")) or word in listed("opens_object"))
    is_habit = is_bare and words[candidate - 1] in listed("frequency") and words[verb] != "am"
    is_noun = following in ("of", "is", "are") or f"{word} {following}" in listed("noun_phrase")
    if is_noun or not (is_base_verb(word) or is_habit):
        return False
    if word in ("are", "were") and words[verb] not in ("are", "were", "have"):
        return False
    if words[link] == "," and (word == "like" or "and" not in words[candidate:]):
        return False
    if embedded:
        return _leaves_embedding(words[link], word, following)
    if link == verb + 1 or candidate > link + 1 or words[link] == "but":
        return True
    if words[link] == "or" or word in listed("takes_no_object"):
        return following in listed("opens_object") or is_adverb(following)
    return _reads_as_verb(words[verb], word, following)


def _leaves_embedding(link: str, word: str, following: str) -> bool:
    """ "I like to bake and *sing*" stays in its infinitive; "…and *hate* gyms" leaves it."""
    if link != "and":
        return link in ("but", "so")
    if word in ("do", "have"):
        return following in ("not", "no", "been")
    return word in listed("stance_verb") and following[:1].isalnum()


def _reads_as_verb(main_verb: str, word: str, following: str) -> bool:
    """Whether a word after "and" is a verb, and not one more object of the main verb."""
    ends = not following[:1].isalnum()
    if word not in listed("verb_or_noun"):
        return not (ends and word in listed("noun_when_last"))
    if main_verb in listed("stance_verb") and main_verb != "am":
        return following in ("a", "an", "the", "my", "every", "to")
    if following in listed("opens_object") or is_adverb(following):
        return True
    return not ends and (main_verb in ("work", "live") or word in ("study", "value", "coach"))
