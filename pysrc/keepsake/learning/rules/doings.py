"""Which single acts are worth keeping: those that mark a life, and plans with a date.

Acts are the opposite of states. Most are of no account by tomorrow ("opened the settings"), so an
act counts only with a sign that it matters.
"""

from keepsake.language.english import (
    MONTH,
    RELATIVE,
    WEEKDAY,
    any_of,
    is_participle,
    is_past,
    phrase,
)
from keepsake.language.software import DEVELOPMENT_TOOL
from keepsake.learning.rules.small_talk import EVERYDAY_THING, FOOD

_TURNING_POINT = phrase(
    any_of(
        r"""grew grown lived moved relocated emigrated immigrated travell?ed visited met
        studied majored graduated dropped_out attended trained learn(?:ed|t)_(?!that|about)
        worked served taught founded launched designed published joined resigned retired volunteered
        married divorced broke_up split_up gave_birth adopted rescued inherited survived
        became turned_\d+ won earned competed (?:was|been)_(?:an?|adopted|homeschooled)
        loved hated liked enjoyed owned played used_to (?:decided|agreed)_(?:to|on|against)
        started_(?!the|it|over)\w+ stopped_\w+ing switched migrated quit ditched sold cut_out
        (?:gave|given)_(?:up|away) got_rid_of cancell?ed_my (?:came|gone|went)_(?:off|veg\w+)
        left_(?!(?:the|an?|it|my|work|home|early|late)\b)\w+ (?:lost|gained)_\d+\w*
        (?:broke|sprained|tore|injured|hurt|twisted|fractured|lost)_my"""
    )
    + r"\b"
)
_MILESTONE = phrase(
    r"\b"
    + any_of(
        f"""{RELATIVE} born raised married engaged divorced diagnosed promoted hired fired laid_off
        redundant sacked accepted prescribed pregnant job career business company degree diploma
        college university school house new_home flat apartment mortgage car bike motorcycle boat
        tattoo surgery operation accident attack stroke cancer covid marathon triathlon award prize
        medal novel licen[cs]e driving_test exam visa citizenship army navy military wedding
        abroad"""
    )
    + r"s?\b"
)
_LONG_AGO = phrase(
    r"\b(?:(?:years?|months?) ago|last (?:year|month|spring|summer|autumn|fall|winter)|years"
    r"|(?:19|20)\d\d|when (?:I|we) (?:was|were)|as a (?:child|kid|teen\w*)|once|never|always|since"
    r"|growing up|life|childhood|times|my first)\b"
)
_DAYS_AGO = phrase(rf"\b(?:yesterday|ago|last (?:week|weekend)|(?:last|on) {WEEKDAY})\b")
_AHEAD = phrase(
    rf"\b(?:tomorrow|next \w+|this (?:week|weekend|month|year|summer|winter)|{WEEKDAY}s?"
    rf"|(?:in|on) (?:\w+ )?{MONTH}|in \w+ (?:days|weeks|months)|until|soon|some ?day|one day)\b"
)
# These count when they name something: "went to Japan", but not "went to the gym".
_WITH_A_NAME = phrase(
    r"\b"
    + any_of("go went been fly flew drove spent hiked climbed got_an? built rewrote helped chose")
    + r"\b.* (?-i:(?!I\b)[A-Z])"
)
_PURCHASE = phrase(rf"bought an? (?!(?:\w+ )?{FOOD}\b)")
_ERRAND = phrase(r"(?:called|texted|e-?mailed|sent|talked|watched|read|\w+ the (?:dog|cat|car))\b")
_EVERYDAY = phrase(rf".*\b{EVERYDAY_THING}s?\b(?<!last weekend)(?<!\bdays)")
_TEAM_CHOICE = phrase(
    rf"(?:dropped|replaced|chose|picked|went with|upgraded to) {DEVELOPMENT_TOOL}\b"
)

_ALSO_PRESENT = ("cut", "put", "hit", "hurt")
_PERFECT = phrase(r"have (?:not )?(?:(?:\w+ly|just|already|never|always) )?(?=(\w+))")
# In "have dyed hair", the participle only describes what the user has.
_DESCRIBES = phrase(r"\w+ed (?!the |an? |my |yet)[a-z ]+")
_FUTURE = phrase(r"(?:will|am going to(?! (?:the|an?|my|school|college|university)\b)) (?!not\b)")
_UNDERTAKING = any_of(
    """learning studying working living saving planning training building developing renovating
    raising leading managing staying joining leaving moving"""
)
_ONGOING = phrase(
    r"(?:am|was|have been) (?:\w+ly |just |still )?"
    rf"(?!{_UNDERTAKING})\w+ing(?: (?:at|with|on|through))? (?:the|this|that|these)\b"
)


def is_trivial_act(predicate: str, clause: str) -> bool:
    """`predicate` is in lower case, and `clause` is the whole clause as it was typed."""
    if _FUTURE.match(predicate) or _ONGOING.match(predicate):
        return not (_AHEAD.search(clause) or _matters(predicate.partition(" ")[2], clause))
    act = _past_act(predicate)
    return act is not None and not _matters(act, clause)


def _past_act(predicate: str) -> str | None:
    """From its verb on, if the predicate tells of something done."""
    if perfect := _PERFECT.match(predicate):
        is_act = is_participle(perfect[1]) and perfect[1] not in ("been", "had", "got")
        act = predicate[perfect.end() :]
        return act if is_act and not _DESCRIBES.fullmatch(act) else None
    verb = predicate.partition(" ")[0]
    return predicate if is_past(verb) and verb not in _ALSO_PRESENT else None


def _matters(act: str, clause: str) -> bool:
    if _TURNING_POINT.match(act) or _TEAM_CHOICE.match(act) or _LONG_AGO.search(clause):
        return True
    if _ERRAND.match(act):
        return False
    is_news = _DAYS_AGO.search(clause) and not _EVERYDAY.match(act)
    is_notable = _MILESTONE.search(act) or _PURCHASE.match(act) or _WITH_A_NAME.search(clause)
    return bool(is_news or is_notable)
