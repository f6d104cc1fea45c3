"""What one turn of the user's teaches, with no language model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from keepsake.language import FactText, Remember, Utterance, gist, is_quoted, parse_command
from keepsake.learning.clauses import Clause
from keepsake.learning.describe import Statement, describe
from keepsake.learning.judge import NEWS_ABOVE, Judge, JudgedClause
from keepsake.learning.own_words import own_sentences
from keepsake.learning.wording import Wording, person_meant, worded
from keepsake.model.records import Category, Origin, Source, Topic
from keepsake.model.secrets import MASK

LASTING_ABOVE = 0.42
# What the surest clause of a fact must reach, by judge.
_NEEDED = {"english": 0.46, "multilingual": 0.62}
# Tidy prose in which the user does not appear is mostly a task.
_IMPERSONAL_ABOVE = 0.75
# A clause that goes on with a lasting one needs less to be kept with it.
_ATTACHED_ABOVE = 0.12
_TERSE_MARGIN = 0.1
_TENTATIVE_ABOVE = 0.06
# A rule goes with every prompt, so a wrong one costs more than a wrong fact.
_RULE_ABOVE = 0.6
_MAX_FACT_CHARACTERS = 260
# The user took the trouble to ask.
_ASKED_IMPORTANCE = 7


@dataclass(frozen=True)
class Exchange:
    """A turn of the user's, with what came before it that may be read and quoted."""

    turn: str
    text: str
    at: datetime
    question: Source | None = None
    earlier: tuple[Source, ...] = ()
    """The user's last few turns, latest first."""


async def statements(
    judge: Judge, exchange: Exchange, *, tentative: bool = False
) -> list[Statement]:
    """`tentative` adds doubtful news, since a missed change leaves a false memory live."""
    if command := parse_command(exchange.text):
        is_asked = isinstance(command, Remember)
        return [asked_statement(command.words, exchange.at)] if is_asked else []
    commands = {each: parse_command(each) for each in own_sentences(exchange.text)}
    found = [
        replace(asked_statement(command.words, exchange.at), quote=sentence)
        for sentence, command in commands.items()
        if isinstance(command, Remember)
        and MASK not in sentence
        # Amid other sentences, "Remember to…" and "Keep in mind that…" usually serve the task.
        and Utterance(command.words).opens_with_self
    ]
    typed = [each for each, command in commands.items() if not command]
    told = {mended: each for each in typed for mended in Utterance(each).mended}
    judged = await judge.clauses(
        list(filter(None, told)), exchange.question.quote if exchange.question else ""
    )
    needed = _IMPERSONAL_ABOVE if _is_impersonal_prose(exchange) else _NEEDED[judge.name]
    for run in _runs(judged):
        certainty = max(each.lasting for each in run)
        is_tentative = certainty <= needed + _TERSE_MARGIN * _is_terse(judge, exchange, run)
        if is_tentative and not (tentative and await _is_news(judge, run)):
            continue
        if (statement := await _statement(judge, exchange, run)) is None:
            continue
        quote = _as_typed(statement.quote, told)
        found.append(
            replace(statement, quote=quote, certainty=certainty, is_tentative=is_tentative)
        )
    return list({each.text: each for each in found}.values())


def asked_statement(words: str, at: datetime) -> Statement:
    """What "Remember that…" saves: all of the words, in any language, secrets included."""
    words = words.strip()
    text = Utterance(words).as_asked()
    category = Category.PATTERNS if FactText(text).is_rule else None
    statement = describe(Wording(text), words, at, category=category)
    return replace(statement, importance=max(statement.importance, _ASKED_IMPORTANCE), asked=True)


def _as_typed(quote: str, told: dict[str, str]) -> str:
    """The user's own words: less a subject that was put in, or all of a sentence with a slip."""
    typed = next((each for mended, each in told.items() if quote in mended), quote)
    return next(
        (each for each in (quote, quote.partition(" ")[2]) if each and each in typed), typed
    )


def _is_impersonal_prose(exchange: Exchange) -> bool:
    text = exchange.text[: _MAX_FACT_CHARACTERS * 4]
    is_prose = len(text) > _MAX_FACT_CHARACTERS // 4 and re.match(r"[A-Z].*[.?](?:\n|$)", text)
    return bool(is_prose) and not exchange.question and Utterance(text).is_impersonal


def _runs(judged: Sequence[JudgedClause]) -> list[list[JudgedClause]]:
    """The neighbouring clauses that may tell each fact."""
    runs: list[list[JudgedClause]] = []
    for each in judged:
        runs.append([*runs.pop(), each] if runs and _goes_on(runs[-1], each) else [each])
    return [
        run
        for run in runs
        if any(each.lasting > _TENTATIVE_ABOVE and MASK not in each.clause.text for each in run)
    ]


def _is_terse(judge: Judge, exchange: Exchange, run: Sequence[JudgedClause]) -> bool:
    """English words with no "I" that answer no question often only steer the task."""
    is_own = any(Utterance(each.clause.text).speaks_of_self for each in run)
    return judge.name == "english" and not (is_own or exchange.question)


async def _is_news(judge: Judge, run: Sequence[JudgedClause]) -> bool:
    read = await judge.subjects([each.clause.text for each in run])
    return any(each["news"] > NEWS_ABOVE for each in read)


def _goes_on(run: Sequence[JudgedClause], following: JudgedClause) -> bool:
    last, text = run[-1], following.clause.text
    is_too_long = following.clause.end - run[0].clause.start > _MAX_FACT_CHARACTERS
    is_new_sentence = following.clause.before.endswith("\n")
    # In tidy prose each sentence is worded by itself.
    if is_too_long or MASK in last.clause.text + text or (is_new_sentence and text[0].isupper()):
        return False
    said, led = Utterance(text), Utterance(last.clause.whole[last.clause.start : last.clause.end])
    if len(run) == 1 and last.lasting > LASTING_ABOVE:
        if led.needs_what_follows:
            return True
        if led.promises_a_reason:
            return following.lasting > _ATTACHED_ABOVE
    if following.lasting > LASTING_ABOVE:
        if said.needs_what_precedes or (following.cut_off > 0.5 and not said.stands_alone):
            return True
        if said.stands_alone and last.lasting > LASTING_ABOVE:
            return False
    return following.continues > 0.5 and min(last.lasting, following.lasting) > _ATTACHED_ABOVE


async def _statement(
    judge: Judge, exchange: Exchange, run: Sequence[JudgedClause]
) -> Statement | None:
    """None if nobody could tell whom it is about."""
    first = run[0].clause
    clause = Clause(first.whole, first.start, run[-1].clause.end)
    words = Utterance(" ".join(clause.text.split())).trimmed
    said = Utterance(words)
    answers = len(clause.before.split()) < 3 and (run[0].answers > 0.5 or bool(clause.before))
    question = exchange.question if answers else None
    kind = await judge.kind(f"{question.quote} {words}" if question else words)
    is_rule = kind.topic is Topic.RULE and kind.certainty * run[0].lasting > _RULE_ABOVE**2
    is_rule = is_rule or said.gives_a_name
    before = Source(Origin.CHAT, turn=exchange.turn, quote=" ".join(clause.before.split()))
    earlier = [before, *exchange.earlier] if before.quote else exchange.earlier
    # "Six", after "How old is she?", needs to know who she is too.
    pronoun = said.open_pronoun or (Utterance(question.quote).open_pronoun if question else "")
    about = await person_meant(judge, pronoun, earlier) if pronoun else None
    if not (pronoun or question) and kind.topic is Topic.PEOPLE and said.names_nobody:
        about = await person_meant(judge, "", earlier[:2])
    wording = worded(
        words,
        in_english=judge.name == "english",
        is_tidy=clause.whole[:1].isupper() and clause.whole.endswith((".", "!")),
        is_rule=is_rule,
        is_work=kind.topic is Topic.PROJECT,
        question=question,
        about=about,
        previous=earlier[0] if earlier and earlier[0].quote else None,
    )
    if pronoun and said.opens_with_pronoun and not (wording.context or kind.topic is Topic.HEALTH):
        return None
    category = None
    if not is_quoted(wording.text):
        if is_rule and FactText(wording.text).is_wish:
            category = Category.PATTERNS
        elif not question and said.corrects(clause.before):
            category = Category.CORRECTIONS
        kind = kind if is_rule else await judge.kind(gist(wording.text))
    return describe(wording, words, exchange.at, kind, category)
