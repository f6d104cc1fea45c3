"""The doings of an ordinary day, which say nothing about the next one."""

from keepsake.memory.english import any_of, phrase

_EVERYDAY_THING = any_of(
    """breakfast brunch lunch dinner supper snack meal food takeaway takeout leftovers coffee tea
    beer wine pizza pasta sandwich salad soup burger eggs toast rice curry noodles sushi tacos
    pancakes cookies cake bread milk groceries nap shower bath walk break stroll day morning evening
    night weekend movie film episode tv bus train dishes laundry kitchen room chores"""
)
_DID = any_of(
    """made cooked baked ate had drank ordered grabbed bought watched took did missed cleaned washed
    finished skipped went_for went_on am_(?:making|cooking|eating|having|drinking|watching|taking)
    am_(?:doing|cleaning|sitting_on|waiting_for)"""
)
_JUST_NOW = (
    r"(?:today|tonight|yesterday|earlier|just now|right now|now|again|last night"
    r"|this (?:morning|afternoon|evening)|for (?:breakfast|lunch|dinner))"
)
_MOOD = any_of("stressed exhausted cold hot sleepy grumpy sad happy tired busy lazy")
_SMALL_TALK = phrase(
    rf"(?:{_DID} (?:(?:an?|the|my|some) )?(?:(?!first |own )[a-z]+ )?{_EVERYDAY_THING}s?"
    r"|(?:got|came|am) (?:back )?home|got (?:up|back)|slept (?:\w+ly|well|in|late)|overslept"
    rf"|am (?:so |very |really |a bit )?{_MOOD}(?= {_JUST_NOW})|will be right back|cannot sleep"
    r"|have a problem|(?:un)?installed [\w.-]+|ran (?:npm|pip|git|make|docker|cargo|yarn)\b.*)"
    rf"(?: {_JUST_NOW})*"
)


def is_small_talk(predicate: str) -> bool:
    """Only a whole predicate counts: "made pizza for a living" goes on to say more."""
    return bool(_SMALL_TALK.fullmatch(predicate))
