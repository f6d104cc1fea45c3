"""Events that change a state: "left Initech" says as much as "does not work at Initech"."""

import re

from keepsake.language.english import any_of, phrase
from keepsake.language.software import APPLICATION, ONLINE_SERVICE
from keepsake.learning.reconcile.claims import WHO
from keepsake.learning.reconcile.places import is_place
from keepsake.learning.reconcile.values import WHEN
from keepsake.learning.reconcile.wording import verb_of

_WHEN = phrase(rf"(?: (?:{WHEN}|a while ago|recently|for good|completely|again|now|any ?more))+$")
_REASON = phrase(r",? (?:because|and bought) .*")
# Whoever "left Ghent this morning" or "for Easter" is on a trip.
_FEAST = any_of("christmas easter thanksgiving new_year eid diwali passover hanukkah")
_SETS_OFF = phrase(rf"\bleft\b.* (?:(?:on|in) (?:\d\d? |the week)|for {_FEAST}\b)")
_WHO = rf"{WHO}(?: (?:has|just|recently|finally|now))*"
_IT = r"(?P<it>[\w&.+#'-]+(?: (?!(?:for|and|to|at|in|on|with|from|because)\b)[\w&.+#'-]+){0,2})"
_OWN = r"(?:their|the user's|his|her|the)"
_DRINK = any_of("coffee tea caffeine alcohol beer wine soda")
_FOOD = any_of("meat beef pork fish sugar dairy gluten")
_PET = any_of("dog cat puppy kitten rabbit hamster parrot horse")
_GAVE_UP = r"(?:quit|gave up|given up|cut out)"
_DROPPED = any_of("ditched dropped uninstalled replaced moved_off migrated_off")
_PARTED_WITH = any_of("sold scrapped gave_away got_rid_of cancell?ed broke_up_with split_up_with")
_DISMISSED = r"(?:was|got|been) (?:laid off|fired|let go|made redundant|sacked)"

_NOT_AT = "does not work at {it}"
_NOT_IN = "does not live in {it}"
_NOT_A = "is not a {it}"
_NOT_WORKING_AS = "does not work as a {it}"
_NOT_USING = "does not use {it}"

# Each event, with what holds after it. Where that depends on what "it" is, the likeliest is first.
_OUTCOMES = {
    rf"(?:(?:left|quit|lost) {_OWN} job|{_DISMISSED}|resigned|retired)": ["is unemployed"],
    rf"(?:(?:resigned|retired) from|(?:left|quit|lost) {_OWN} job at|{_DISMISSED} (?:from|by)"
    rf"|is no longer (?:at|with)) {_IT}": [_NOT_AT],
    rf"(?:left|quit) .+ (?:to join|and joined) {_IT}": ["works at {it}"],
    rf"moved (?:out of|away from) {_IT}": [_NOT_IN],
    rf"moved from {_IT} to .+": [_NOT_USING, _NOT_AT, _NOT_IN],
    rf"(?:switched|migrated)(?: over| away)? from {_IT} to .+": [_NOT_USING],
    rf"(?:switched|migrated|moved)(?: over)? to .+ from {_IT}": [_NOT_USING],
    rf"{_DROPPED} {_IT}(?: (?:for|with) .+)?": [_NOT_USING],
    rf"(?:left|quit|deleted) (?P<it>{ONLINE_SERVICE}|{APPLICATION})": [_NOT_USING, _NOT_AT],
    rf"{_PARTED_WITH} {_OWN} {_IT}": ["does not have a {it}", "does not drive a {it}"],
    rf"(?:came|come|went) off {_IT}": ["does not take {it}", "is not on {it}"],
    rf"{_GAVE_UP} (?P<it>{_DRINK})": ["does not drink {it}"],
    rf"{_GAVE_UP} (?P<it>{_FOOD})": ["does not eat {it}"],
    rf"(?:{_GAVE_UP}|stopped) (?P<doing>\w+)ing\b(?P<rest>.*)": ["does not {do}{rest}"],
    r"(?:started|resumed) (?P<doing>eat|drink|smok|us|tak|play)ing\b(?P<rest>.*)": ["{does}{rest}"],
    rf"(?:left|quit) {_IT}(?: for (?-i:[A-Z]).*)?": [_NOT_AT, _NOT_IN, "does not play {it}"],
    rf"(?:gave|given) up {_IT}": ["does not play {it}", "does not eat {it}", "does not drink {it}"],
    rf"is (?:no longer|not) an? {_IT}": [_NOT_A, _NOT_WORKING_AS],
    rf"(?:no longer works|does not work) as an? {_IT}": [_NOT_WORKING_AS, _NOT_A],
    r"got (?P<it>married|engaged|divorced)": ["is {it}"],
}
_EVENTS = [(phrase(f"{_WHO} {event}"), states) for event, states in _OUTCOMES.items()]
_DEATH = phrase(
    rf"the user's (?P<pet>{_PET}),?(?: (?P<name>(?-i:[A-Z])\w+),?)?(?: has| just)*"
    r" (?:died|passed away|was put (?:down|to sleep))"
)


def resulting_states(sentence: str) -> list[str]:
    """What may hold after the event that a sentence tells, if it is of a known kind."""
    sentence = sentence.replace("’", "'").rstrip(".! ")
    undated = _WHEN.sub("", _REASON.sub("", sentence))
    if death := _DEATH.fullmatch(undated):
        name = f" named {death['name']}" if death["name"] else ""
        return [f"The user does not have a {death['pet']}{name}"]
    for pattern, states in _EVENTS:
        if match := pattern.fullmatch(undated):
            is_of_place = _NOT_IN in states and is_place(match["it"])
            if is_of_place and _SETS_OFF.search(sentence):
                return []
            fitting = [_NOT_IN] if is_of_place else states
            return [f"{match['who']} {state.format_map(_blanks(match))}" for state in fitting]
    return []


def _blanks(match: re.Match[str]) -> dict[str, str]:
    blanks = match.groupdict("")
    verb = verb_of(blanks.get("doing", ""))
    return blanks | {"do": verb, "does": f"{verb}s"}
