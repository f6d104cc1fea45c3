"""Reading a turn as a correction of style: "No, use single quotes"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from keepsake.language.english import spelled_out
from keepsake.language.styles import Opinion, Trait, traits
from keepsake.language.word_lists import phrase

_JOINT = phrase(r"\s*(?:[,;:]|\s[—–-]\s|—|\b(?:and|but|or|nor)\b|&)\s*")
_NAMED = r"""(`[^`]{1,40}`|["“'‘][^"”’']{1,40}["”’']|<code_word>)"""
_PREFERS_TERM = phrase(
    rf"(?:<polite> )*(?:(?:I|we) )?(?:use|say|write|prefer) {_NAMED},? <instead_of> {_NAMED}"
    r"(?:,? please)?"
)
_REFUSES_TERM = phrase(
    r"(?:<polite> )*(?:do not|stop|quit|avoid) (?:(?:say(?:ing)?|us(?:e|ing)) )?"
    rf"(?:the (?:word|phrase) ([\w'-]+)|(?:the (?:word|phrase) )?{_NAMED})(?:,? please)?"
)
_HABIT = phrase(
    r"(?:<polite> )*(?:stop|quit|you keep) "
    r"(<mannerism>\b(?!.*\b(?:this|that|it|these|those|here|now)\b).{0,80}?)(?:,? please)?"
)
_AS_THE_USER = {"me": "the user", "my": "the user's", "i": "the user"}
_STANDING = phrase(r"\b(?:always|never|from now on|going forward)\b")
_RULE = phrase(r"The user (?:wants the assistant (?:to )?|(?=prefers))(.{0,600})\.")


@dataclass(frozen=True)
class Remarks:
    opinions: list[Opinion]
    objects: bool = False
    says_more: bool = True
    """The turn is not only about style."""


def read_remarks(turn: str, own_sentences: Callable[[str], list[str]]) -> Remarks:
    """ "Always…" and "From now on…" state a rule outright, which is no remark but a memory."""
    if phrase("<just_once>").search(turn):
        return Remarks([])
    # "Rewrite…" would mark the rest of the turn as material to work on.
    plain = phrase(r"\b(?:rewrite|rephrase|reword|redo)(?= (?:it|that)\b)").sub("write", turn)
    sentences, objects, by_topic = own_sentences(plain), False, dict[str, Opinion]()
    says_more = "".join("".join(sentences).split()) != "".join(plain.split())
    for sentence in sentences:
        words = spelled_out(sentence).rstrip(".!?… ")
        if objection := phrase("<objection>+").match(words):
            objects, words = True, words[objection.end() :]
        # "I prefer tabs", said unprompted, is a fact about the user.
        if _STANDING.search(words) or (
            phrase(r"(?:I|we) (?!.*\byou\b)").match(words) and not objects
        ):
            says_more = True
            continue
        opinions, has_rest = _sentence_opinions(words, objects=objects)
        says_more |= has_rest
        by_topic |= {
            each.topic: each for each in opinions if each.accepted or each.topic not in by_topic
        }
    return Remarks(list(by_topic.values()), objects, says_more)


def opinions_of_rule(rule: str) -> list[Opinion]:
    """The styles that a stored rule asks for: "The user wants the assistant to use tabs."."""
    if (order := _RULE.fullmatch(rule)) is None:
        return []
    words = re.sub(r"^(not|never) to ", r"\1 ", order[1].replace("prefers", "prefer"))
    opinions, has_rest = _sentence_opinions(words, objects=True)
    return [] if has_rest else opinions


@cache
def _request() -> re.Pattern[str]:
    named = "|".join(f"(?P<{name}>{trait.names})" for name, trait in traits().items())
    return phrase(
        r"(?:<polite> )*(?P<asks>"
        r"(?:<reply>(?: should be|(?:['’]s| is| was| are)(?= (?:<degree> )*too )) )?"
        r"(?:(?:I|we)(?: would)? )?(?:<use> (?:<reply> )?)??(?:<degree> )*(?P<refuses><refuse> )?"
        r"(?:always )?(?:<use> )?(?:me )?(?:<reply> )?(?:(?:in|with|as|using) )?(?:<degree> )*"
        rf"(?P<less>less )?)(?:(?:the|an?|those|these|your) )?(?:{named})"
        r"(?: (?:<reply>|words|style|names))?"
        r"(?: (?:for|in|around) (?:the |your |my |all )?<setting>(?: names)?)?"
        r"(?P<urges>(?: <urging>)*)"
    )


def _sentence_opinions(words: str, *, objects: bool) -> tuple[list[Opinion], bool]:
    """A sentence's opinions, and whether any of it was about something else."""
    if own_wording := _in_own_words(words):
        return [own_wording], False
    wish, *rest = phrase(",? <instead_of> ").split(words, maxsplit=1)
    opinions: list[Opinion] = []
    insists = objects or bool(rest) or "please" in words.casefold()
    has_rest = refusing = False
    for clause in filter(None, _JOINT.split(wish)):
        if request := _request().fullmatch(clause):
            trait = _trait_of(request)
            goes_on_refusing = refusing and trait.is_extra and not request["asks"]
            refusing = bool(request["refuses"] or request["less"]) or goes_on_refusing
            opinions.append(trait.opinion(wanted=not refusing))
            is_comparative = phrase(r"<comparative>\b").match(clause)
            insists |= bool(request["asks"] or request["urges"] or is_comparative)
        elif not phrase("<pleasantry>").fullmatch(clause):
            has_rest = True
    if rest and (unwanted := _request().fullmatch(rest[0])):
        refusal = _trait_of(unwanted).opinion(wanted=False)
        if all(each.topic != refusal.topic for each in opinions):
            opinions.append(refusal)
    # A bare "Tables" or "Formal" answers a question; it corrects nothing.
    return (opinions, has_rest) if insists else ([], has_rest or bool(opinions))


def _trait_of(request: re.Match[str]) -> Trait:
    return next(trait for name, trait in traits().items() if request[name])


def _in_own_words(words: str) -> Opinion | None:
    """A correction that names no known trait: a choice of terms, or a habit to drop."""
    if choice := _PREFERS_TERM.fullmatch(words):
        wanted, unwanted = map(_bare, choice.groups())
        topic = " or ".join(sorted((wanted.casefold(), unwanted.casefold())))
        return Opinion(topic, f"Use “{wanted}” instead of “{unwanted}”.")
    if refusal := _REFUSES_TERM.fullmatch(words):
        term = _bare(refusal[1] or refusal[2])
        return Opinion(term.casefold(), f"Do not use “{term}”.")
    habit = _HABIT.fullmatch(words)
    if habit and not _request().fullmatch(_JOINT.split(words)[0]):
        doing = " ".join(_AS_THE_USER.get(word.casefold(), word) for word in habit[1].split())
        return Opinion(doing.casefold(), f"Avoid {doing}.")
    return None


def _bare(term: str) -> str:
    return term.strip("`\"'“”‘’")
