"""Reading a turn as a correction of style: "No, use single quotes"."""

import re
from dataclasses import replace

from keepsake.language.english import any_of, phrase, spelled_out
from keepsake.learning.conventions.styles import TRAITS, Opinion, Style, Trait
from keepsake.learning.own_words import own_sentences
from keepsake.model.secrets import MASK, mask_secrets

# A correction is a remark. In anything longer, words of style describe the task at hand.
MAX_CORRECTION_CHARACTERS = 600

_OBJECTION = phrase(
    r"(?:(?:no+|nope|nah|wrong|ugh|again|actually|not like that|that is (?:wrong|not right))"
    r"(?:\s*[,.!:;—–-]+\s*|$| (?=use|do not|stop|please|make|keep|be|I)\b)"
    r"|actually |I (?:said|told you|asked(?: you)?)(?: for| to)?[,:]? )+"
)
_ONCE = phrase(
    r"\b(?:this time|this once|for now|for this (?:one|\w+ only)|just (?:here|for this))\b"
)
_PLEASANTRY = phrase(
    any_of(
        """please thanks thank_you ok okay good great nice better hmm+ sorry yes also again close
        (?:just_)?(?:give_me|get_to)_the_(?:code|answer|point) almost try_again
        that_is_(?:good|better|fine) looks_good"""
    )
)
_JOINT = phrase(r"\s*(?:[,;:]|\s[—–-]\s|—|\b(?:and|but|or|nor)\b|&)\s*")
_INSTEAD_OF = r",? (?:instead of|rather than|(?<!do )(?<!is )(?<!are )not|over) "
_CONTRAST = phrase(_INSTEAD_OF)

_POLITE = (
    r"(?:(?:please|just|also|only|now|then|(?:can|could|would) you|you (?:should|must|need to)"
    r"|I (?:want|need|would like) you to|try to) )*"
)
_REPLY = (
    r"(?:it|that|this|them|things|(?:the |your |that |this )?"
    r"(?:answers?|repl(?:y|ies)|responses?|explanations?|code|tone|language|wording|sentences))"
)
_USE = any_of(
    """us(?:e|ing) add(?:ing)? includ(?:e|ing) writ(?:e|ing) put(?:ting)? giv(?:e|ing)
    mak(?:e|ing) keep(?:ing)? be(?:ing)? sound(?:ing)? answer(?:ing)? reply(?:ing)? respond(?:ing)?
    explain(?:ing)? indent(?:ing)? format(?:ting)? ask(?:ing)? prefer want need like
    stick_(?:to|with) switch_to change_to go_with"""
)
_REFUSE = any_of(
    """no_need_(?:for|to) no_more no (?:I_|we_)?do_not(?:_ever)? not never stop(?:_with)? quit avoid
    without drop skip lose cut(?:_out)? remove omit ditch leave_out get_rid_of enough(?:_with|_of)?
    less fewer too(?:_many|_much)? I_(?:hate|dislike) you_keep why_(?:are|do)_you(?:_keep)?"""
)
_DEGREE = r"(?:(?:much|way|far|even|still|a (?:bit|little|lot)|so(?: many| much)?|more|all|any) )*"
_SETTING = any_of(
    r"""code strings? indent\w* variables? functions? names? answers? repl(?:y|ies) responses?
    imports python javascript js typescript ts java rust ruby yaml html jsx steps titles headings"""
)
# "I prefer tabs", said unprompted, is a fact about the user.
_ABOUT_THE_USER = phrase(r"(?:I|we) (?!.*\byou\b)")
_REWRITE = phrase(r"\b(?:rewrite|rephrase|reword|redo)(?= (?:it|that)\b)")
_REQUEST = phrase(
    rf"{_POLITE}(?P<asks>(?:{_REPLY}(?: should be|(?:['’]s| is| was| are)(?= {_DEGREE}too )) )?"
    r"(?:(?:I|we)(?: would)? )?"
    rf"(?:{_USE} (?:{_REPLY} )?)??{_DEGREE}(?P<refuses>{_REFUSE} )?(?:always )?"
    rf"(?:{_USE} )?(?:me )?(?:{_REPLY} )?(?:(?:in|with|as|using) )?{_DEGREE}(?P<less>less )?)"
    r"(?:(?:the|an?|those|these|your) )?"
    rf"(?:{'|'.join(f'(?P<trait{number}>{each.names})' for number, each in enumerate(TRAITS))})"
    rf"(?: (?:{_REPLY}|words|style|names))?"
    rf"(?: (?:for|in|around) (?:the |your |my |all )?{_SETTING}(?: names)?)?"
    r"(?P<urges>(?: (?:please|instead|everywhere|throughout|next time|again|too|only|here|at all"
    r"|any ?more))*)"
)
_COMPARATIVE = phrase(r"(?:shorter|longer|briefer|terser|simpler|friendlier|shorten)\b")

_TERM = r"""(?:`[^`]{1,40}`|["“'‘][^"”’']{1,40}["”’'])"""
_CODE_WORD = any_of(
    r"""const let var async/await async await promises callbacks pathlib os\.path pytest unittest
    npm pnpm yarn pip uv poetry httpx requests fetch axios interfaces types classes hooks
    dataclasses dicts comprehensions loops logging print"""
)
_NAMED = f"({_TERM}|{_CODE_WORD})"
_PREFERS_TERM = phrase(
    rf"{_POLITE}(?:(?:I|we) )?(?:use|say|write|prefer) {_NAMED}{_INSTEAD_OF}{_NAMED}"
    r"(?:,? please)?"
)
_REFUSES_TERM = phrase(
    rf"{_POLITE}(?:do not|stop|quit|avoid) (?:(?:say(?:ing)?|us(?:e|ing)) )?"
    rf"(?:the (?:word|phrase) ([\w'-]+)|(?:the (?:word|phrase) )?{_NAMED})(?:,? please)?"
)
_HABIT = phrase(
    rf"{_POLITE}(?:stop|quit|you keep) ("
    + any_of(
        """saying adding starting ending beginning repeating restating asking explaining
        including putting writing summari[sz]ing wrapping hedging praising flattering"""
    )
    + r"\b(?!.*\b(?:this|that|it|these|those|here|now)\b).{0,80}?)(?:,? please)?"
)
_AS_THE_USER = {"me": "the user", "my": "the user's", "i": "the user"}
_STANDING = phrase(r"\b(?:always|never|from now on|going forward)\b")
_RULE = phrase(r"The user (?:wants the assistant (?:to )?|(?=prefers))(.*)\.")


def corrections_in(text: str) -> list[Opinion]:
    """What a turn says about style, if it objects to a reply or speaks of nothing else.

    "Always…" and "From now on…" state a rule outright, which is learned as a memory.
    """
    opinions, objects, says_more = _read(text)
    return opinions if objects or not says_more else []


def only_corrects_style(text: str) -> bool:
    """Such a turn holds no fact."""
    opinions, _, says_more = _read(text)
    return bool(opinions) and not says_more


def opinions_of_rule(rule: str) -> list[Opinion]:
    """The styles that a stored rule asks for: "The user wants the assistant to use tabs."."""
    order = _RULE.fullmatch(rule) if len(rule) <= MAX_CORRECTION_CHARACTERS else None
    if order is None:
        return []
    words = re.sub(r"^(not|never) to ", r"\1 ", order[1].replace("prefers", "prefer"))
    opinions, has_rest = _sentence_opinions(words, objects=True)
    return [] if has_rest else opinions


def _read(text: str) -> tuple[list[Opinion], bool, bool]:
    """A turn's opinions, whether it objects, and whether it says anything else."""
    if len(text) > MAX_CORRECTION_CHARACTERS or _ONCE.search(text):
        return [], False, True
    # "Rewrite…" would mark the rest of the turn as material to work on.
    plain = _REWRITE.sub("write", text)
    sentences = own_sentences(plain)
    by_topic: dict[str, Opinion] = {}
    quote = " ".join(mask_secrets(text).split())
    objects = False
    says_more = "".join("".join(sentences).split()) != "".join(plain.split())
    for sentence in sentences:
        words = spelled_out(sentence).rstrip(".!?… ")
        if objection := _OBJECTION.match(words):
            objects, words = True, words[objection.end() :]
        is_fact = _ABOUT_THE_USER.match(words) and not objects
        if is_fact or MASK in words or _STANDING.search(words):
            says_more = True
            continue
        opinions, has_rest = _sentence_opinions(words, objects=objects)
        says_more |= has_rest
        for opinion in opinions:
            known = by_topic.get(opinion.style.topic)
            if known is None or opinion.accepted:
                by_topic[opinion.style.topic] = replace(opinion, quote=quote)
    return list(by_topic.values()), objects, says_more


def _sentence_opinions(words: str, *, objects: bool) -> tuple[list[Opinion], bool]:
    """A sentence's opinions, and whether any of it was about something else."""
    if own_wording := _in_own_words(words):
        return [own_wording], False
    wish, *rest = _CONTRAST.split(words, maxsplit=1)
    opinions: list[Opinion] = []
    insists = objects or bool(rest) or "please" in words.casefold()
    has_rest = refusing = False
    for clause in filter(None, _JOINT.split(wish)):
        if request := _REQUEST.fullmatch(clause):
            trait = _trait_of(request)
            goes_on_refusing = refusing and trait.is_extra and not request["asks"]
            refusing = bool(request["refuses"] or request["less"]) or goes_on_refusing
            opinions.append(trait.opinion(wanted=not refusing))
            insists |= bool(request["asks"] or request["urges"] or _COMPARATIVE.match(clause))
        elif not _PLEASANTRY.fullmatch(clause):
            has_rest = True
    if rest and (unwanted := _REQUEST.fullmatch(rest[0])):
        refusal = _trait_of(unwanted).opinion(wanted=False)
        if all(each.style.topic != refusal.style.topic for each in opinions):
            opinions.append(refusal)
    # A bare "Tables" or "Formal" answers a question; it corrects nothing.
    return (opinions, has_rest) if insists else ([], has_rest or bool(opinions))


def _trait_of(request: re.Match[str]) -> Trait:
    return next(trait for number, trait in enumerate(TRAITS) if request[f"trait{number}"])


def _in_own_words(words: str) -> Opinion | None:
    """A correction that names no known trait: a choice of terms, or a habit to drop."""
    if choice := _PREFERS_TERM.fullmatch(words):
        wanted, unwanted = map(_bare, choice.groups())
        topic = " or ".join(sorted((wanted.casefold(), unwanted.casefold())))
        return Opinion(Style(topic, f"Use “{wanted}” instead of “{unwanted}”."))
    if refusal := _REFUSES_TERM.fullmatch(words):
        term = _bare(refusal[1] or refusal[2])
        return Opinion(Style(term.casefold(), f"Do not use “{term}”."))
    habit = _HABIT.fullmatch(words)
    if habit and not _REQUEST.fullmatch(_JOINT.split(words)[0]):
        doing = " ".join(_AS_THE_USER.get(word.casefold(), word) for word in habit[1].split())
        return Opinion(Style(doing.casefold(), f"Avoid {doing}."))
    return None


def _bare(term: str) -> str:
    return term.strip("`\"'“”‘’")
