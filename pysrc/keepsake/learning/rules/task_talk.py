"""Talk about the chat and the task in hand: its code, its troubles, its options and its replies."""

from keepsake.language.english import any_of, phrase

_FOR_THE_ASSISTANT = phrase(
    r"\b(?:you|your|yours|brb|(?-i:u)|the following|the above|attached(?! to))\b|\b(?:above|below)$"
)
_PART_OF_A_REPLY = any_of(
    "tone ending opening intro title wording font layout original version draft suggestion"
)
_ABOUT_THE_REPLY = phrase(
    r"(?:,|but|and) (?:this|that|it) (?:seems|looks|sounds|is wrong|does not|hangs|will not)"
    r"|\b(?:option|step|page|number|version) (?:\d\d?|(?-i:[A-D]))$|^option \w\b"
    r"|\b(?:of|with|at|about|when|where) (?:this|that) (?:one|approach|idea|happens|is)\b"
    r"|\b(?:this|(?<!like )that)(?: later| now| all day)?$"
    rf"|\b(?:like|love|prefer|hate) the (?:\w+ )?{_PART_OF_A_REPLY}$"
    r"|\b(?:the \w+|another|a quick) one$|^(?:either|both|neither) (?:is|are|works?)\b"
    r"|\b(?:is|are) (?:fine|ok|okay|confusing|unclear|clear) (?:for|to) me$"
)
_TROUBLE = phrase(
    r"\b(?:errors?|exceptions?|bugs?|traceback|warnings?|crash\w*|fail(?:s|ed|ing)|typo|output"
    r"|stack trace|segfault|timeout|takes forever|an? [45]0\d(?! ?k)"
    r"|(?<!am )(?<!do )not (?:work|working|compile|compiling|load|loading|run|running)"
    r"|(?:will|does) not (?:build|start|render)"
    r"|(?:is|are) (?:broken|wrong|down|slow|stuck|empty|missing)"
    r"|(?:an?|one|another|some|few|couple of|quick) (?:\w+ )?(?:question|request|favou?r|idea|doubt"
    r"|suggestion|concern|follow[ -]?up)s?|one more thing"
    r"|(?:problem|issue|trouble)s? with (?:my|the))\b"
)
_WORK_IN_HAND = phrase(
    r"\b(?:the|this|that|these|my|our|an?|some|two|\d+) (?:\w+ )?"
    + any_of(
        """file function script command code quer(?:y|ie) variable array list string table column
        dataframe spreadsheet loop method test log branch commit link button page folder regex
        snippet answer response reply question prompt message essay paragraph sentence draft
        document example version equation number step option result request screenshot point
        mistake guess task input csv json pdf dataset cache terminal container dependenc(?:y|ie)
        component dockerfile formula endpoint object date doc div conversation"""
    )
    + r"s?\b(?! of (?:\w+ )?(?:allergies|pets|hobbies|birth))"
)
# With one of these, the same nouns stand in a lasting statement: "I always write the tests first".
_SETTLED = phrase(
    r"\b(?:(?:I|we) (?:\w+ )?(?:always|never|usually)|I (?:write|keep|name) my (?:\w+ )?\w+s"
    r"|prefer\w*|dislike|hate|avoid|like|love|enjoy|favou?rite|refuse"
    r"|only(?! (?:want|need) the)|every|aversion|allerg\w+|strictly|exclusively|cannot stand"
    r"|for a living|works? as|phone number|driving test|test (?:on|next|tomorrow)"
    r"|(?:due|launch|release|start|wedding) date)\b"
)
_MY_PART_IN_THE_CHAT = phrase(
    r"(?:my|our) (?:\w+ )?(?:bad|apologies|question|request|point|guess|mistake|answer|problem"
    r"|issue|understanding|task|prompt|attempt|thought|concern|turn|pleasure|goodness|god"
    r"|(?:login|pass(?:word|phrase|code)|pin)(?= is| was)|credentials)\b"
)
_BROKEN_THING = phrase(
    r"my (?:\w+ )?(?:laptop|computer|pc|phone|printer|car|wi-?fi|internet|screen|browser|app|build)"
    r" (?:will not|does not|is not|keeps|stopped|just|is dying|makes|died|broke|froze)\b"
)

_VERB_GROUP = (
    r"(?!work in it\b|(?:find|make) it \w+ )"
    r"(?:(?:am|was|have|had|will|can|cannot|did) (?:not |already )?)?[\w-]+ "
    r"(?:(?:with|to|about|for|on|in|at|of|out|up|by) )?"
)
_POINTS_AT_CHAT = phrase(
    rf"{_VERB_GROUP}(?:it|this|that|these|those|them|him|her|so|both|either"
    r"|the (?:first|second|third|last|other|former|latter)(?! grade| year)(?: \w+)?)"
    r"(?:$|,| (?:one|idea|approach|way|a lot|so|very|too|better|more|now|again|but|and|already"
    r"|is|was|to|in|on|with|for|yet|out|up|answer|suggestion|plan|solution|version|style"
    r"|yesterday|earlier|before)\b)"
)
_COMMENTS = phrase(r"\w+ (?:it|that|there)(?:['’]s| is| was)\b")
_POINTS_AT_THING = phrase(
    rf"{_VERB_GROUP}(?:it\b(?!['’]| when| if| big| a (?:point|rule|habit))|them\b|him\b"
    r"|(?:this|these) (?!year|month|week|morning|evening|summer|winter|spring|autumn|fall|days"
    r"|country|city|town|company|\w+day))"
)
_CONVERSING = phrase(
    any_of(
        r"""need want wanted needed think thought guess suppose assume wonder wondered mean meant
        see understand agree disagree apologi[sz]e appreciate thank ask asked said say tried forgot
        forget remember notice heard doubt bet expect hope require should must have_to had_to
        have_no_(?:idea|clue) have_tried have_been_(?:trying_to|getting|wondering) might may
        have_something_to keep_(?:getting|seeing) get_it give_up take_(?:it|that) do$
        can(?:not)?(?:_right_now)?$ can_(?:try|wait) better_\w+
        know_(?:that|what|how|why|it|this|the) know$ believe_(?:that|the|it|this|there|so)
        feel_(?:like|that) cannot_(?:find|figure|get|seem|see_(?:the|why|any)|remember|decide|open)
        cannot_(?:log|access|tell|wait|believe|connect|install|understand|think|reproduce)
        will_(?:try|give|provide|send|paste|share|ask|tell|check|let|take|go_with|be_back|look)
        read_(?:that|somewhere) saw(?!_.*\blive) have_heard promise swear get_(?:how|why|what) care$
        mind$ have_(?:.*_)?(?:leftover|in_the_fridge) have_.*_and_some stand_corrected repeat,
        (?:choose|pick)_\w$ (?:log|sign)_in_with (?:follow|accept|confirm|insist|do_too)$ know,
        hate_to_(?:ask|say|bother) get_the_(?:idea|gist) feel_the_same would_rather_not$ suspect
        reckon have_(?:nothing|no_preference|a_lot_to_do) fancy_(?:an?|some)"""
    )
    + r"(?!\w)"
)
_STATE_IN_THE_CHAT = phrase(
    r"(?:am|are|was|were) (?:(?:\w+ly|not|so|very|just|still|a bit|a little|also|quite|all"
    r"|almost|kind of|more|too) )*"
    + any_of(
        r"""sure unsure sorry confused curious stuck lost done back ready fine ok okay glad hungry
        thirsty late sleepy afraid_(?:that|I|not) wondering trying asking looking_(?:for|at|to)
        searching getting(?!_(?:married|divorced|an?_[a-z])) seeing thinking hoping talking
        having(?!_(?:a_baby|twins|surgery)) referring kidding joking waiting testing checking
        debugging unable about_to in_a_(?:hurry|rush) aware clear certain wrong right$ finished
        interested_in_(?:knowing|hearing|your) feeling saying following receiving supposed
        writing_(?:to|an?_(?:\w+_)?(?:e-?mail|letter|message|report|post)) frustrated annoyed upset
        worried running_(?:into|late|out) leaving$ grateful listening$ impressed missing browsing
        craving in_the_mood tired_to there$"""
    )
    + r"\b"
)


def is_about_the_task(clause: str) -> bool:
    if _FOR_THE_ASSISTANT.search(clause) or _ABOUT_THE_REPLY.search(clause):
        return True
    is_work = _TROUBLE.search(clause) or _WORK_IN_HAND.search(clause)
    if is_work and not _SETTLED.search(clause):
        return True
    return bool(_MY_PART_IN_THE_CHAT.match(clause) or _BROKEN_THING.match(clause))


def points_at_the_chat(predicate: str) -> bool:
    """Its object is "it", "that" or "the second one", which mean nothing outside this chat."""
    return any(each.match(predicate) for each in (_POINTS_AT_CHAT, _POINTS_AT_THING, _COMMENTS))


def is_conversing(predicate: str) -> bool:
    """It asks, thanks, agrees or thinks aloud."""
    return bool(_CONVERSING.match(predicate) or _STATE_IN_THE_CHAT.match(predicate))
