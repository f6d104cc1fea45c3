"""Whether a clause tells something lasting about the user, or only serves the moment.

People say too many kinds of things about themselves to list, so a first-person clause counts
unless it is one of the much fewer kinds of talk about the task in hand.
"""

import re

from keepsake.memory.english import QUOTED, any_of, is_adverb, phrase
from keepsake.memory.learning.small_talk import is_small_talk
from keepsake.memory.secrets import MASK

_SUBORDINATOR = any_of(
    "because as since after before when whenever although though while until once"
)
_SETTING = any_of(
    """due_to being having given in on at for during every each most last next this yesterday today
    tomorrow tonight now nowadays these_days sometimes often growing_up despite with from back
    one_day someday years? ever_since \\w+ly
    (?:an?|two|three|four|five|six|ten|\\d+)_[\\w\\s]+_ago"""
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
    r"|wrote|writes|texted|claims?|asked|thinks)(?: \w+)?,? (?:that |[\"“']|I )"
)
_FOR_THE_ASSISTANT = phrase(
    r"\b(?:you|your|yours|(?-i:u)|the following|the above|attached(?! to))\b|\b(?:above|below)$"
)
_CODE = re.compile(r"[{}=<>\\|]|\w\(\)|\w(?:Error|Exception)\b|\bline \d")
_TROUBLE = phrase(
    r"\b(?:errors?|exceptions?|bugs?|traceback|warnings?|crash\w*|fail(?:s|ed|ing)|typo|output"
    r"|stack trace|segfault|timeout|(?<!am )(?<!do )not (?:work|working|compile|compiling|load"
    r"|loading|run|running)"
    r"|(?:is|are) (?:broken|wrong|down|slow|stuck|empty|missing)|(?:an?|one|another|some|few|quick)"
    r" (?:\w+ )?(?:questions?|request|favou?r|idea|doubt)|(?:problem|issue|trouble)s? with (?:my"
    r"|the))\b"
)
_BROKEN_THING = phrase(
    r"my (?:\w+ )?(?:laptop|computer|pc|phone|printer|car|wi-?fi|internet|screen|browser|app|build)"
    r" (?:will not|does not|is not|keeps|stopped|just|makes|died|broke|froze)\b"
)
_ABOUT_THE_REPLY = phrase(
    r"(?:,|but|and) (?:this|that|it) (?:seems|looks|sounds|is wrong|does not)"
)
_WORK_IN_HAND = phrase(
    r"\b(?:the|this|that|these|my|our|an?|some|two) (?:\w+ )?"
    + any_of(
        """file function script command code quer(?:y|ie) variable array list string table column
        dataframe spreadsheet loop method test log branch commit link button page folder regex
        snippet answer response reply question prompt message essay paragraph sentence draft
        document example version equation number step option result request screenshot point
        mistake guess task input csv json pdf dataset cache terminal container dependenc(?:y|ie)"""
    )
    + r"s?\b(?! of (?:\w+ )?(?:allergies|pets|hobbies))"
)
_SETTLED = phrase(
    r"\b(?:prefer\w*|always|never|usually|dislike|hate|avoid|like|love|enjoy|favou?rite|refuse"
    r"|only|every|aversion|allerg\w+|strictly|exclusively|cannot stand|for a living"
    r"|works? as|phone number|driving test|test (?:on|next|tomorrow))\b"
)
_VERB_GROUP = (
    r"(?!work in it\b)(?:(?:am|was|have|had|will|can|cannot|did) (?:not |already )?)?[\w-]+ "
    r"(?:(?:with|to|about|for|on|in|at|of|out|up) )?"
)
_POINTS_AT_CHAT = phrase(
    rf"{_VERB_GROUP}(?:it|this|that|these|those|them|him|her|so|both|either"
    r"|the (?:first|second|third|last|other|former|latter)(?! grade| year)(?: \w+)?)"
    r"(?:$|,| (?:one|idea|approach|way|a lot|so|very|too|better|more|now|again|but|and|already"
    r"|is|was|to|in|on|with|for|yet|out|up|answer|suggestion|plan|solution|version|style)\b)"
)
_POINTS_AT_THING = phrase(
    rf"{_VERB_GROUP}(?:it\b(?!['’]| when| if| big| a (?:point|rule|habit))"
    r"|them\b"
    r"|him\b|(?:this|these) (?!year|month|week|morning|evening|summer|winter|spring|autumn|fall"
    r"|days"
    r"|country|city|town|company|\w+day))"
)
_PASSING_VERB = phrase(
    any_of(
        """need want wanted needed think thought guess suppose assume wonder wondered mean meant see
        understand understood agree disagree apologi[sz]e appreciate thank ask asked said say tried
        forgot forget remember noticed notice realized realised heard doubt bet expect expected hope
        clicked typed pasted copied checked restarted rebooted reinstalled updated uploaded added
        removed deleted pushed merged fixed mentioned looked searched googled require should must
        have_to had_to have_no_(?:idea|clue) have_tried have_been_(?:trying_to|getting|wondering)
        keep_getting got_it get_it give_up take_(?:it|that) might may changed_my_mind did$ do$ can$
        know_(?:that|what|how|why|it|this|the) know$ believe_(?:that|the|it|this|there|so)
        feel_(?:like|that) feel_(?:tired|sick|good|great|bad|fine|better|sad|happy|stuck|bored)
        will_(?:try|give|provide|send|paste|share|ask|tell|check|let|do|take|go_with|be_back|look)
        will_(?:type|think|have|use|get_back|start_with|write|need|test|see|wait|keep|come_back|run)
        cannot_(?:find|figure|get|seem|see_(?:the|why|any)|remember|decide|open|log|access|tell)
        cannot_(?:wait|believe|connect|install|understand|think|reproduce)
        had_(?:\\w+_){1,3}for_(?:lunch|breakfast|dinner) woke_up read_(?:that|somewhere)
        saw(?!_.*\\blive) have_heard will$ will_make promise swear get_(?:how|why|what)
        went_to_(?:the_(?:store|shop)s?|bed) care$ mind$ have_(?:.*_)?(?:leftover|in_the_fridge)
        have_.*_and_some"""
    )
    + r"\b"
)
_PASSING_STATE = phrase(
    r"(?:am|are|was|were) (?:(?:\w+ly|not|so|very|just|still|a bit|a little|also|quite|all) )*"
    + any_of(
        """sure unsure sorry confused curious stuck lost done back ready here$ fine good$ ok okay
        glad happy$ tired$ hungry thirsty bored$ busy$ late sleepy afraid_(?:that|I|not) wondering
        trying asking looking_(?:for|at|to) searching getting(?!_(?:married|divorced|an?_[a-z]))
        having seeing thinking hoping talking referring kidding joking waiting testing checking
        debugging unable about_to in_a_(?:hurry|rush) aware clear certain wrong right$ finished
        interested_in_(?:knowing|hearing|your) feeling saying following receiving supposed
        writing_(?:to|an?_(?:\\w+_)?(?:e-?mail|letter|message|report|post)) frustrated annoyed upset
        worried going_to_(?:sleep|bed|give|ask|paste|send|try) running_(?:into|late|out) leaving$
        off$ excited$ grateful listening$ impressed missing"""
    )
    + r"\b"
)
_LASTING_WISH = phrase(
    r"(?:want|hope|would (?:like|love)|am (?:trying|hoping|looking)|have been trying) to "
    + any_of(
        """be(?=_an?_) become live move retire travel visit study marry adopt own lose quit
        stop_\\w+ing save work_(?:as|in|at|for|with) start_(?:a|my)_(?:own|business|family|company)
        open_(?:a|my) learn(?!_(?:about|more|how|what)) have_(?:kids|children|a_(?:family|baby))
        get_(?:married|fit) go_(?:back_)?to_(?:\\w+_)?(?:college|school|university) run_a_marathon
        avoid eat cut_down"""
    )
    + r"\b|(?:am (?:\w+ )?looking for) (?:a (?:new )?job|work)\b|(?:must|have to|need to)"
    r" (?:avoid|eat)"
    r"|(?:need|wear|require) (?:glasses|a wheelchair|insulin|a hearing aid)|.*\b(?:some ?day"
    r"|one day"
    r"|when I grow up|every (?:day|morning|night))\b"
)
# A passing verb, in a use that lasts.
_LASTING_USE = phrase(
    r"understand (?:some |a little )?\w+(?:ish|man|ian|ese|ench|utch)\b|(?:require|must have)"
    r" (?!help)"
    r"|want (?:\w+ ){1,2}(?:answers|replies|responses)\b|(?:need|see) .*\b(?:on \w+days|daily"
    r"|weekly"
    r"|(?:before|after|with) meals|in the mornings?|to function|to (?:fall a)?sleep)\b"
)
_VIEW_OF_ASSISTANT = phrase(
    r"I (?:\w+ly )?(?:do not )?(?:like|love|prefer|hate|dislike|appreciate) (?:it )?when you \w"
)
_RESTRICTS = phrase(r"I (?:\w+ )?(?:only|always|never|exclusively|strictly|usually|often) ")
_NEGATED_VERB = phrase(r"(?:do|did) not (?:\w+ly |even |quite )?")

_MY_PASSING = phrase(
    r"(?:my|our) (?:\w+ )?(?:bad|apologies|question|request|point|guess|mistake|answer|problem"
    r"|issue|understanding|task|prompt|attempt|thought|concern|turn|pleasure|goodness|god"
    r"|login(?= is)|credentials)\b"
)
_HAS_PREDICATE = phrase(r"(?:my|our)(?: [\w'’-]+){1,8}? (?:is|are|was|were|has|have|had)\b ?\S")
_ABOUT_ME = phrase(
    r"(?!(?:it|this|that|these|those|they|he|she|there|here|you|his|her|their|its|let|what"
    r"|which)\b).{2,120}?"
    r"(?: (?:is|are|was|were|has been|has always been) (?:\w+ly |not |now |no longer |one of "
    r"|by far )?my "
    r"| (?:\w+ly )?(?:makes?|gives?|scares?|bores?|annoys?|relaxes|terrif(?:y|ies)|keeps?) me\b"
    r"| (?:is|are) .{0,60}\b(?:for|to) me$| (?:is|are) (?:something|what|a hobby|a thing) I )"
    r"|(?:one|most|all|both|some|none|two) of (?:my|the .{1,40} I) |(?:people|friends"
    r"|everyone) calls? me "
)
PROJECT_NOUN = any_of(
    """project app application repo repository codebase backend back-end frontend front-end api
    database server service stack deadline release sprint team product pipeline cluster website
    staging production monorepo stand-?up library milestone launch"""
)
_PROJECT_DETAIL = phrase(
    rf"(?:the|this) (?:\w+ )?{PROJECT_NOUN}(?: \w+)? (?:uses|runs on|targets|depends on|supports"
    r"|is (?:written|built|hosted|deployed|called|named|due|based|licensed|scheduled)|listens on)\b"
    r"|the (?:\w+ )?(?:deadline|launch|release date) is \w"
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
    if _FOR_THE_ASSISTANT.search(unquoted) or _ABOUT_THE_REPLY.search(unquoted):
        return True
    is_wish = _LASTING_WISH.match(predicate)
    if _UNREAL.search(unquoted) and not (is_wish and subject == "I" and " if " not in unquoted):
        return True
    is_work = _TROUBLE.search(unquoted) or _WORK_IN_HAND.search(unquoted)
    if is_work and not _SETTLED.search(unquoted):
        return True
    if subject.lower() not in ("i", "we"):
        return bool(_MY_PASSING.match(main) or _BROKEN_THING.match(main))
    return not is_wish and _is_passing_predicate(main, predicate)


def _is_passing_predicate(main: str, predicate: str) -> bool:
    if negation := _NEGATED_VERB.match(predicate):
        predicate = predicate[negation.end() :]
        if re.match(r"want (?!to know|it|this|that)", predicate):
            return False
    points = _POINTS_AT_CHAT.match(predicate) or _POINTS_AT_THING.match(predicate)
    if points and not re.match(r"(?:find|make) it \w+ ", predicate):
        return True
    if _RESTRICTS.match(main) or _LASTING_USE.match(predicate):
        return False
    is_of_the_moment = _PASSING_VERB.match(predicate) or _PASSING_STATE.match(predicate)
    return bool(is_of_the_moment) or (not negation and is_small_talk(predicate))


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
