"""Whether a clause tells something lasting about the user, or only serves the moment.

People say too many kinds of things about themselves to list, so a first-person clause counts
unless it is of one of the much fewer passing kinds: task talk, small talk or a trivial act.
"""

import re

from keepsake.language.english import QUOTED, any_of, is_adverb, phrase
from keepsake.language.software import PROJECT_NOUN
from keepsake.learning.rules.doings import is_trivial_act
from keepsake.learning.rules.small_talk import is_about_a_thing_of_today, is_small_talk
from keepsake.learning.rules.task_talk import is_about_the_task, is_conversing, points_at_the_chat
from keepsake.model.secrets import MASK

_SUBORDINATOR = any_of(
    "because as since after before when whenever although though while until once"
)
_SETTING = any_of(
    r"""due_to being having given in on at for during every each most last next this yesterday today
    tomorrow tonight now nowadays these_days sometimes often growing_up despite with from back
    one_day someday years? ever_since \w+ly (?:an?|two|three|four|five|six|ten|\d+)_[\w\s]+_ago"""
)
# What can stand before the main clause. A subordinate clause's own "I" is not the main subject.
_LEAD_IN = phrase(
    rf"(?:{_SUBORDINATOR}(?: (?:I|we)\b)?+|{_SETTING})\b.{{0,120}}?(?=\b(?:I|we) )"
    r"|(?:\w+ly|now|nowadays|these days|today|yesterday|last \w+),? (?=my |our )"
)
_HEDGE = phrase(r"I (?:think|believe|feel like|feel|guess|know|find|hope) (?:that )?(?=I |my )")
_COMPANION = phrase(r"(?:my \w+(?: \w+)?|\w+) and I |(?:me|I) and (?:my )?\w+ ")

_UNREAL = phrase(
    r"^(?:if|unless|maybe|perhaps)\b|\bif (?:I|we) (?:were|was|had|could|won|lived)\b|\bI wish\b"
    r"|\b(?:would|could)\b(?! (?:\w+ly |much )?(?:rather|prefer|never|not))|\b(?:said|says|told"
    r"|keeps? saying|wrote|writes|texted|claims?|asked|thinks)(?: \w+)?,? (?:that |[\"“']|I )"
)
_CODE = re.compile(r"[{}=<>\\|]|\w\(\)|\w(?:Error|Exception)\b|\bline \d")
_LASTING_WISH = phrase(
    r"(?:want|hope|would (?:like|love)|am (?:trying|hoping|looking|going)|have been trying) to "
    + any_of(
        r"""be(?=_an?_) become live move retire travel visit study marry adopt own lose quit
        stop_\w+ing save work_(?:as|in|at|for|with) start_(?:a|my)_(?:own|business|family|company)
        open_(?:a|my) learn(?!_(?:about|more|how|what)) have_(?:kids|children|a_(?:family|baby))
        get_(?:married|fit) go_(?:back_)?to_(?:\w+_)?(?:college|school|university) run_a_marathon
        avoid eat cut_down"""
    )
    + r"\b|am (?:\w+ )?looking for (?:a (?:new )?job|work)\b"
    r"|(?:must|have to|need to) (?:avoid|eat)"
    r"|(?:need|wear|require) (?:glasses|(?:a )?wheelchair|insulin|a hearing aid|\w+[ -]free)"
    r"|.*\b(?:some ?day|one day|when I grow up)\b"
)
# A passing verb, in a use that lasts.
_LASTING_USE = phrase(
    r"understand (?:some |a little )?\w+(?:ish|man|ian|ese|ench|utch)\b"
    r"|(?:require|must have) (?!help)"
    r"|want (?:\w+ ){1,2}(?:answers|replies|responses)\b"
    r"|(?:need|see) .*\b(?:on \w+days|daily|weekly|(?:before|after|with) meals|in the mornings?"
    r"|to function|to (?:fall a)?sleep)\b"
)
_VIEW_OF_ASSISTANT = phrase(
    r"I (?:\w+ly )?(?:do not )?(?:like|love|prefer|hate|dislike|appreciate) (?:it )?when you \w"
)
_HABITUAL = phrase(
    r"\bI (?:\w+ )?(?:always|usually|often|exclusively|strictly|never(?! said| asked)"
    r"|only(?! have| ask| (?:need|want) the)) "
    r"|\bevery (?:day|morning|night|week|month)\b"
)
_NEGATED_VERB = phrase(r"(?:do|did) not (?:\w+ly |even |quite )?")

_HAS_PREDICATE = phrase(r"(?:my|our)(?: [\w'’-]+){1,8}? (?:is|are|was|were|has|have|had)\b ?\S")
_ABOUT_ME = phrase(
    r"(?!(?:it|this|that|these|those|they|he|she|there|here|you|his|her|their|its|let|what"
    r"|which)\b).{2,120}?"
    r"(?: (?:is|are|was|were|has been|has always been) (?:\w+ly |not |now |no longer |one of "
    r"|by far )?my "
    r"| (?:\w+ly )?(?:makes?|gives?|scares?|bores?|annoys?|relaxes|terrif(?:y|ies)|keeps?) me\b"
    r"| (?:is|are) .{0,60}\b(?:for|to) me$| (?:is|are) (?:something|what|a hobby|a thing) I )"
    r"|(?:one|most|all|both|some|none|two) of (?:my|the .{1,40} I) "
    r"|(?:people|friends|everyone) calls? me "
)
_PROJECT_DETAIL = phrase(
    rf"(?:the|this) (?:\w+ )?{PROJECT_NOUN}(?: \w+)? (?:uses|runs on|targets|depends on|supports"
    r"|is (?:written|built|hosted|deployed|called|named|due|based|licensed|scheduled)|listens on)\b"
    r"|the (?:\w+ )?(?:deadline|launch|release date) (?:is|(?:has |was |got )?(?:moved|pushed)) \w"
)
_CORRECTED_FACT = phrase(
    r"(?:the|our|(?-i:[A-Z])\w+)(?: [\w'’-]+){0,4}? (?:is|are|was|uses|runs|lives|starts|has) "
    r"(?!(?:not |still |too )*(?:wrong|right|correct|fine|good|bad|ok|long|short|better|worse)\b)\S"
)


def is_lasting(clause: str) -> bool:
    if is_passing(clause):
        return False
    main = _main_clause(clause)
    if re.match(r"(?i)(?:I|we) \S+ ?\S", main):
        return True
    if re.match(r"(?i)(?:my|our) ", main):
        return bool(_HAS_PREDICATE.match(main)) or len(main.split()) > 3
    return bool(_ABOUT_ME.match(main) or _PROJECT_DETAIL.match(main))


def is_corrected_fact(clause: str) -> bool:
    """Whether a clause that follows "No," or "Actually" sets a fact right."""
    is_vague = re.match(
        r"(?i)(?:it|this|that|there|they|he|she)\b|the (?:first|second|last)", clause
    )
    return bool(_CORRECTED_FACT.match(clause)) and not is_vague and not is_passing(clause)


def is_passing(clause: str) -> bool:
    """Whether a clause is known to teach nothing, whoever proposes it."""
    unquoted = re.sub(QUOTED, '"…"', clause)
    if MASK in clause or not re.search(r"\w", unquoted) or _CODE.search(unquoted):
        return True
    if _VIEW_OF_ASSISTANT.match(unquoted):
        return False
    main = _main_clause(unquoted)
    subject, _, predicate = main.partition(" ")
    predicate = _without_adverbs(predicate)
    if is_about_the_task(unquoted):
        return True
    is_wish = _LASTING_WISH.match(predicate)
    if _UNREAL.search(unquoted) and not (is_wish and subject == "I" and " if " not in unquoted):
        return True
    if subject.lower() not in ("i", "we"):
        return is_about_a_thing_of_today(main)
    predicate = re.sub(r"^are\b", "am", predicate)
    return not is_wish and _is_passing_predicate(predicate, unquoted)


def _is_passing_predicate(predicate: str, clause: str) -> bool:
    negation = _NEGATED_VERB.match(predicate)
    affirmed = predicate[negation.end() :] if negation else predicate
    if negation and re.match(r"want (?!to know|it|this|that)", affirmed):
        return False
    if points_at_the_chat(affirmed):
        return True
    if _HABITUAL.search(clause) or _LASTING_USE.match(affirmed):
        return False
    return (
        is_conversing(affirmed)
        or is_small_talk(affirmed, negated=bool(negation))
        or is_trivial_act(predicate, clause)
    )


def _main_clause(clause: str) -> str:
    """From the subject on: without "Since 2019," or "I think"."""
    for opening in (_LEAD_IN, _HEDGE):
        if match := opening.match(clause):
            clause = clause[match.end() :]
    companion = _COMPANION.match(clause)
    return "we " + clause[companion.end() :] if companion else clause


def _without_adverbs(predicate: str) -> str:
    words = predicate.lower().split()
    while words and is_adverb(words[0]):
        del words[0]
    return " ".join(words)
