"""What the grammar of the user's own words shows, and their wording as a sentence."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from keepsake.language.detection import fits_multilingual
from keepsake.language.english import spelled_out
from keepsake.language.grammar import finished, third_person
from keepsake.language.instructions import standing_instruction
from keepsake.language.overlap import is_rare, terms, tokens_of
from keepsake.language.people import People
from keepsake.language.speech import made_explicit, one_fact_each, repaired
from keepsake.language.word_lists import listed, phrase

_PRONOUN = phrase("<pronoun>")
_OWN_SUBJECT = phrase("<own_subject>")
_TRIMMINGS = phrase(
    r"^(?:<filler>[\s,:;.!—–-]+)+"
    r"|(?:[\s,]+<afterthought>|\s*[:;]-?[)(D]|[\s.!…\U0001f300-\U0001faff\u2600-\u27bf\ufe0f])+$"
)
_BEFORE_SUBJECT = phrase(r"([\w'’]+) (?=(?:I|we|s?he|s?hes|they)\b|it['’]?s\b)")
_STATEMENT = phrase(r"(?:\w+,? )?(?:I|im|we|just|my \w+ (?:is|has))\b")
_NEXT_STATEMENT = phrase(r"(?:and|but) (?:I|im|we|my \w+ (?:is|has))\b")
_DEPENDS = phrase(r"(?:if|when\w*|since|because|as|although|while)\b|(?:\S+ ){0,2}\S+,\s*$")


@dataclass(frozen=True)
class Utterance:
    """A sentence or a clause, as it was typed."""

    words: str

    @property
    def speaks_of_self(self) -> bool:
        return not listed("first_person").isdisjoint(tokens_of(self.words))

    @property
    def opens_with_self(self) -> bool:
        return not listed("first_person").isdisjoint(tokens_of(self.words)[:1])

    @property
    def addresses_user(self) -> bool:
        """Of the assistant's words."""
        return bool(phrase(r"\byour?s?\b").search(self.words))

    @property
    def open_pronoun(self) -> str:
        """A "he" or "she" whom the words themselves do not name, or nothing."""
        if (pronoun := _PRONOUN.search(self.words)) is None:
            return ""
        before = self.words[: pronoun.start()]
        # In a script without spaces most pairs of letters are rare.
        has_name = " " in before and any(map(is_rare, terms(before)))
        is_named = (
            has_name or People(before).relations or phrase(r"<person>|\w <name>").search(before)
        )
        return "" if is_named else pronoun[0]

    @property
    def opens_with_pronoun(self) -> bool:
        pronoun = _PRONOUN.search(self.words)
        return pronoun is not None and len(tokens_of(self.words[: pronoun.start()])) < 4

    @property
    def names_nobody(self) -> bool:
        """As in languages that leave the subject out: "vive sola"."""
        has_person = phrase("<name>").search(self.words) or People(self.words).relations
        return not (has_person or self.speaks_of_self) and fits_multilingual(self.words)

    @property
    def stands_alone(self) -> bool:
        return bool(_OWN_SUBJECT.match(re.sub(r"^(?:and|but) ", "", spelled_out(self.words))))

    @property
    def needs_what_precedes(self) -> bool:
        """Whether it means little without the clause before it: "my mum lives there"."""
        words = self.words
        is_fragment = len(tokens_of(words)) < 4 and not _OWN_SUBJECT.match(spelled_out(words))
        return is_fragment or bool(phrase("<ends_with_pointer>|<opens_with_pointer>").match(words))

    @property
    def needs_what_follows(self) -> bool:
        """As a condition or a label does."""
        condition = r"^(?:when(?:ever)?|if|(?:every|each|any) time) [^,]*, $"
        return bool(phrase(rf"{condition}|[:：]\s*$").search(self.words))

    @property
    def promises_a_reason(self) -> bool:
        return self.words.endswith((" because ", " since "))

    @property
    def gives_a_name(self) -> bool:
        return self.words.casefold().startswith("call me ")

    @property
    def is_impersonal(self) -> bool:
        """Whether it is English with neither a speaker nor a rule in it."""
        is_own = phrase(r"\b(?:I|my|we|our|always|never)\b").search(self.words)
        return not (is_own or fits_multilingual(self.words))

    @property
    def points_back(self) -> bool:
        """Whether its object is something that was said earlier: "sold it in May"."""
        return bool(phrase("<pointer_as_object>").match(self.words))

    @property
    def mentions_the_last(self) -> bool:
        """As in "That is my password too"."""
        return bool(phrase(r"(?:\w+ ){0,3}(?:that|this|it|which|same)\b").match(self.words))

    @property
    def trimmed(self) -> str:
        """Without a conjunction that led on to the next clause."""
        return re.sub(r"(?:,? (?:and|but|so|also|because|since))+$", "", self.words)

    @property
    def mended(self) -> list[str]:
        """As sentences of one fact each, with a slip put right."""
        return one_fact_each(repaired(self.words))

    def as_spoken_by(self, is_name: Callable[[str], bool]) -> str:
        """With "I" and "my" for a speaker's names."""

        def pronoun(word: re.Match[str]) -> str:
            return word[0] if not is_name(word[1]) else "my" if word[2] else "I"

        return re.sub(r"\b(?:I )+(I|my)\b", r"\1", re.sub(r"(\w+)(['’]s\b)?", pronoun, self.words))

    def corrects(self, before: str) -> bool:
        """Whether it opens with "No," or "Actually", or the words `before` it end so."""
        openings = (" ".join(self.words.split()[:count]) for count in range(3))
        return any(phrase(r"(?m:^)<correction>\W*$").search(before + each) for each in openings)

    def opens_statement(self, before: str) -> bool:
        """ "I have epilepsy and I love jazz" tells two things. "My wife and I keep bees" one."""
        if before.endswith(", ") and phrase(r"I (?:am|have)\b|I['’]?(?:m|ve)\b").match(self.words):
            return not _DEPENDS.match(before)
        return bool(_NEXT_STATEMENT.match(self.words) and _STATEMENT.match(before))

    def as_asked(self) -> str:
        """What "Remember that…" saves, be it a fact or a rule."""
        if fits_multilingual(self.words):
            return finished(self.words)
        rule = standing_instruction(spelled_out(self.words).rstrip(".!"))
        return rule or third_person(self.words, team=self._is_teamwork)

    def as_sentence(
        self,
        *,
        is_rule: bool = False,
        is_work: bool = False,
        answers: bool = False,
        is_tidy: bool = False,
    ) -> str | None:
        """None unless the words are English, and a whole statement that needs nothing before it."""
        if fits_multilingual(self.words):
            return None
        text = made_explicit(_TRIMMINGS.sub("", spelled_out(self.words)))
        if text.startswith("the ") and self.words[0].isupper():
            text = "T" + text[1:]
        if is_rule and not answers and (rule := standing_instruction(text)):
            return rule
        is_own = _OWN_SUBJECT.match(text)
        is_request = phrase("<request>").search(text) and not (is_rule and is_own)
        is_brief = len(text.split()) < 4 or phrase("<ends_with_pointer>").match(text)
        runs_on = not all(map(phrase("<link>").fullmatch, _BEFORE_SUBJECT.findall(text)))
        if is_request or (answers and is_brief) or (runs_on and not is_tidy):
            return None
        is_whole = is_own or (not answers and phrase("<other_subject>").match(text))
        return third_person(text, team=is_work and self._is_teamwork) if is_whole else None

    @property
    def _is_teamwork(self) -> bool:
        """Whether its "we" is a team at work, and not a household."""
        return bool(phrase("<teamwork>").search(self.words))
