"""The moods, whereabouts and doings of an ordinary day, which say nothing about the next one."""

import re

from keepsake.language.english import any_of, phrase

FOOD = any_of(
    """breakfast brunch lunch dinner supper snack meal food takeaway takeout leftover coffee tea
    beer wine pizza pasta sandwich salad soup stew sauce burger egg toast rice curry noodle sushi
    taco pancake cookie cake bread dough batter milk butter cream cheese yogh?urt flour sugar
    oil salt pepper garlic onion tomato(?:es)? potato(?:es)? carrot spinach broccoli mushroom lemon
    banana apple bean lentil chickpea tofu chicken(?!s) beef mince pork bacon steak salmon tuna
    vegetable veggie herb yeast stock groceries ingredient"""
)
EVERYDAY_THING = any_of(
    f"""{FOOD} nap shower bath walk break stroll day morning evening night weekend movie film
    episode tv bus train dishes laundry gym kitchen room chore"""
)
_DEGREE = (
    r"(?:(?:\w+ly|not|so|very|too|just|still|also|quite|all|super|pretty|almost|much|kinda|way"
    r"|a (?:bit|little|lot)|(?:kind|sort) of) )*"
)
_NOW = (
    r"(?: (?:today|tonight|(?:just |right |for )?now|again|already|here|at the moment"
    r"|this (?:morning|afternoon|evening)|about it|for (?:\d+|breakfast|lunch|dinner)))*"
)
_MOOD = any_of(
    """good great fine well alright all_right ok okay bad better worse awful terrible awesome happy
    sad glad angry mad upset nervous calm serious grumpy busy free sleepy awake hungry starving
    thirsty full cold hot stupid dumb silly lost torn sold set in out up down off here home back new
    tired exhausted bored stressed overwhelmed excited thrilled surprised shocked amazed relieved
    convinced satisfied interested intrigued disappointed embarrassed rusty puzzled stumped scared
    pleased sceptical skeptical good_to_go open_to_(?:suggestions|ideas|anything) a_(?:robot|bot)"""
)
_STOPOVER = any_of(
    r"""work home lunch store shop supermarket office gym airport station train bus plane car phone
    meeting call class queue kitchen bed way(?:_\w+){0,2} road cafe restaurant pub"""
)
_BUSY_WITH = any_of(
    "making cooking eating having drinking watching taking doing cleaning grabbing sitting_on"
)
_AMOUNT = r"(?:(?:an?|some|any|no|half an?|a few|\d+\w*|two|three|four|more|fresh|frozen) )*"
_INGREDIENT = rf"{_AMOUNT}(?:\w+ )?{FOOD}s?"

_SMALL_TALK = phrase(
    rf"(?:(?:am|was|feel|am (?:doing|feeling)) {_DEGREE}{_MOOD}(?<!am new)"
    r"|am new(?= here)"
    rf"|am (?:still )?(?:at|on|in) (?:(?:the|my|an?) )?{_STOPOVER}"
    r"|am (?:heading|going|popping|stepping) (?:out|off|home)"
    rf"|am {_BUSY_WITH} (?:(?:an?|the|my|some) )?(?:[a-z]+ )?{EVERYDAY_THING}s?"
    r"|have (?:about |only |like )?(?:\w+|a few|half an) (?:min(?:ute)?s?|hours?)(?: left| to \w+)?"
    rf"|(?:have(?: got)?|am out of) {_INGREDIENT}(?:(?:,| and) .*| left)?"
    r"|have an? \w+ in \w+ min(?:ute)?s?|am out of (?:ideas|time)|cannot sleep|have a problem"
    r"|win|lose|quit)"
    rf"{_NOW}"
)
_NOT_IN_STOCK = phrase(rf"have {_INGREDIENT}(?: left)?{_NOW}")
_MINE_TODAY = phrase(
    rf"my (?:\w+ )?(?:{EVERYDAY_THING}s?|head|brain)(?<!\btv)(?<!room)(?<!kitchen)"
    rf" (?:(?:is|are|was|were) {_DEGREE}[a-z]+|(?:did|will) not \w+|(?:came|turned) out .*"
    rf"|keeps? .*|tastes? .*){_NOW}"
)


def is_small_talk(predicate: str, *, negated: bool) -> bool:
    """Only a whole predicate counts: "am making pizza for a living" goes on to say more."""
    return bool((_NOT_IN_STOCK if negated else _SMALL_TALK).fullmatch(predicate))


def is_about_a_thing_of_today(clause: str) -> bool:
    """ "My sauce is too salty", but not "My favourite sauce is pesto"."""
    is_chosen = re.search(r"(?i)\b(?:favou?rite|fave?|usual\w*|go-to|always)\b", clause)
    return bool(_MINE_TODAY.fullmatch(clause)) and not is_chosen
