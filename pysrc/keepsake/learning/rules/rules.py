"""Learning from an English turn without a language model."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from keepsake.language.commands import Forget, Remember, parse_command
from keepsake.language.english import RELATIVE, phrase, spelled_out
from keepsake.learning.rules.clauses import Clause, clauses_of, only_corrects
from keepsake.learning.rules.describe import describe, is_teamwork
from keepsake.learning.rules.grammar import finished, third_person
from keepsake.learning.rules.instructions import standing_instruction
from keepsake.learning.rules.language import is_english
from keepsake.learning.rules.lasting import is_corrected_fact, is_lasting, is_passing
from keepsake.learning.rules.own_words import own_sentences
from keepsake.learning.rules.statement import Statement
from keepsake.model.records import Category
from keepsake.model.secrets import MASK

# The user took the trouble to ask.
ASKED_IMPORTANCE = 7

_SOLE_RELATIVE = phrase(rf"(?:I have an?|my) ({RELATIVE})\b(?!.*\b(?:{RELATIVE}|and|with)\b).*")
_THIRD_PERSON = phrase(r"(?:s?he(?P<short>['’]s(?! been| got))?|(?P<possessive>his|her))(?= )")


def statements(text: str, at: datetime) -> list[Statement]:
    """What one turn of the user's teaches."""
    match parse_command(text):
        case Remember(words):
            return [asked_statement(words, at)]
        case Forget():
            return []
    learned: dict[str, Statement] = {}
    previous = ""
    for sentence in filter(is_english, own_sentences(text)):
        words = _with_relative(sentence, previous)
        for statement in _sentence_statements(words, at, only_corrects(previous)):
            learned.setdefault(statement.text, replace(statement, quote=sentence))
        previous = words
    return list(learned.values())


def asked_statement(words: str, at: datetime) -> Statement:
    """What "Remember that…" saves: all of the words, in any language, secrets included."""
    words = words.strip()
    if not is_english(words):
        statement = describe(finished(words), words, at)
    elif rule := standing_instruction(spelled_out(words).rstrip(".!"), asked=True):
        statement = describe(rule, words, at, Category.PATTERNS)
    else:
        statement = describe(third_person(words, team=is_teamwork(words)), words, at)
    return replace(statement, importance=max(statement.importance, ASKED_IMPORTANCE), asked=True)


def _with_relative(sentence: str, previous: str) -> str:
    """After "I have a daughter.", "She is five" becomes "My daughter is five"."""
    relative = _SOLE_RELATIVE.fullmatch(previous)
    pronoun = _THIRD_PERSON.match(sentence)
    if not (relative and pronoun):
        return sentence
    ending = "'s" if pronoun["possessive"] else " is" if pronoun["short"] else ""
    return f"My {relative[1]}{ending}{sentence[pronoun.end() :]}"


def _sentence_statements(sentence: str, at: datetime, corrects: bool) -> Iterator[Statement]:
    command = parse_command(sentence)
    if isinstance(command, Remember) and MASK not in sentence and _is_personal(command.words):
        yield asked_statement(command.words, at)
    if command:
        return
    for clause in _joined(clauses_of(sentence)):
        is_correction = corrects or clause.corrects
        if rule := standing_instruction(clause.text):
            yield describe(rule, sentence, at, Category.PATTERNS)
        elif is_lasting(clause.text) or (is_correction and is_corrected_fact(clause.text)):
            text = third_person(clause.text, team=is_teamwork(clause.text))
            yield describe(text, sentence, at, Category.CORRECTIONS if is_correction else None)


def _is_personal(words: str) -> bool:
    """Amid other sentences, "Remember to…" and "Keep in mind that…" usually serve the task."""
    return bool(re.match(r"(?i)(?:i|my|we|our)\b", words))


def _joined(clauses: list[Clause]) -> list[Clause]:
    """With each clause that leans on the one before it joined to that one, or left out."""
    joined: list[Clause] = []
    for clause in clauses:
        if not clause.joint or not joined or is_passing(joined[-1].text):
            joined.append(clause)
        elif not is_passing(re.sub(r"\b(?:it|them)\b", "things", clause.text)):
            joined[-1] = replace(joined[-1], text=joined[-1].text + clause.joint + clause.text)
    return joined
