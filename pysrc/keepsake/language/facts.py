"""What the wording of a memory shows of its subject, and its parts if it tells several things."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import filterfalse

from keepsake.language.dates import Dated, dated
from keepsake.language.detection import fits_multilingual, is_foreign_grammar
from keepsake.language.grammar import finished, third_person
from keepsake.language.overlap import terms, words_only_in
from keepsake.language.quotations import is_quoted, quoted_words
from keepsake.language.utterances import Utterance
from keepsake.language.word_lists import phrase

_TECHNICAL = phrase(r"\b(?:<tool>|<project_noun>)s?\b")
_JOINT = phrase(
    r"(,? (?:and|but|with|und|mit|y|con|et|avec|e|com|и) |(?:[,;]|(?<!\d)\.) |[，；。])"
)
_THE_USER = phrase(r"\bthe user\b(['’]s)?")
_SHARED_OPENING = phrase(
    r"The user(?:'s| (?:(?:does|is|has) not |never )?(?:wants the assistant|\w+))(?= \S)"
)
_OPENING = phrase(r"(the user(?:'s \w+)?|I|we|my \w+|the \w+|\w+) (\w+)")
_PREDICATE = phrase(r"(?:is|has|was|does|[a-z]+(?:s|ed)) ")


@dataclass(frozen=True)
class FactPart:
    joint: str
    words: str

    @property
    def may_be_a_fact(self) -> bool:
        return self.joint.strip(", ") in ("and", "with") or Utterance(self.words).speaks_of_self


@dataclass(frozen=True)
class FactText:
    text: str

    @property
    def in_third_person(self) -> str:
        """Small models often leave a sentence in the first person, or drop the article."""
        is_first_person = re.match(r"(?:I|My|We|Our)\b", self.text)
        return third_person(self.text) if is_first_person else self.with_article

    @property
    def with_article(self) -> str:
        return finished(f"The u{self.text[1:]}") if re.match(r"[Uu]ser\b", self.text) else self.text

    @property
    def in_first_person(self) -> str:
        return _THE_USER.sub(lambda found: "my" if found[1] else "I", self.text)

    @property
    def without_subject(self) -> str:
        """Without "the user", which nearly all facts share."""
        return _THE_USER.sub("", self.text)

    @property
    def content_words(self) -> list[str]:
        """Without "user" and the grammar of its language, which any two facts can share."""
        words = words_only_in(self.text, "user")
        return (
            list(filterfalse(is_foreign_grammar, words)) if fits_multilingual(self.text) else words
        )

    @property
    def opening(self) -> str:
        """The start that it may share with other facts: "The user likes". Empty if it has none."""
        return found[0] if (found := _SHARED_OPENING.match(self.text)) else ""

    @property
    def is_wish(self) -> bool:
        return self.text.startswith("The user wants")

    @property
    def is_rule(self) -> bool:
        return bool(re.match(r"The user wants (?:the assistant|to be called) ", self.text))

    @property
    def says_how_to_address(self) -> bool:
        """Whether it gives the user's name, time zone, language or preferred style."""
        return bool(phrase("<how_to_address>").match(self.text))

    @property
    def has_person_as_subject(self) -> bool:
        return bool(phrase(r"(?:the user|i|my)\b").match(self.text))

    @property
    def is_personal(self) -> bool:
        is_sentence = self.text.startswith("The user ") and not is_quoted(self.text)
        return is_sentence and not _TECHNICAL.search(self.text)

    @property
    def is_about_project(self) -> bool:
        is_technical = not _THE_USER.search(self.text) and _TECHNICAL.search(self.text)
        names_the_work = is_technical or phrase("<project>").search(self.text)
        return bool(names_the_work) and not is_quoted(self.text)

    @property
    def parts(self) -> list[FactPart]:
        pieces = ["", *_JOINT.split(quoted_words(self.text).rstrip(".。"))]
        return list(map(FactPart, pieces[::2], pieces[1::2]))

    def dated(self, at: datetime) -> Dated:
        """A quotation stays as it was said."""
        return Dated(self.text) if is_quoted(self.text) else dated(self.text, at)

    def household_after(self, move: str) -> str:
        """Of a home: those who share it, as a sentence. Empty if the move names its own."""
        found = phrase(r"(The user lives) in .+? (with .+)").fullmatch(self.text)
        return found.expand(r"\1 \2") if found and " with " not in move else ""

    def keeping(self, parts: Sequence[FactPart]) -> str:
        """The text with only some of its parts. Empty if they tell nothing."""
        rest = "".join(each.joint + each.words for each in parts)
        if len(terms(rest)) < 1 + is_quoted(self.text):
            return ""
        joint = parts[0].joint
        following = rest.removeprefix(joint)
        if is_quoted(self.text):
            rest = f"… {rest.lstrip(' ,;.，；。')}" if joint else rest
            return self.text.replace(f"“{quoted_words(self.text)}”", f"“{rest}”")
        opening = _OPENING.match(self.parts[0].words) if joint else None
        if opening is None or phrase(r"(?:the user|I|we|my) ").match(following):
            return finished(following)
        if joint.strip(", ") == "with":
            return finished(f"{opening[0]} with {following}")
        return finished(f"{opening[1] if _PREDICATE.match(following) else opening[0]} {following}")
