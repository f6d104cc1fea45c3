"""Where somebody lives."""

import re

from keepsake.language.english import phrase
from keepsake.language.software import APPLICATION, DEVELOPMENT_TOOL
from keepsake.learning.reconcile.claims import PLACE, WHO, Claim, Frame, detail_of, subject_for
from keepsake.learning.reconcile.places import are_apart, is_place, usual_name
from keepsake.learning.reconcile.values import is_name

_WHERE = (
    r"(?P<place>[^,]+?)(?:(?:, | in )(?P<region>[^,]+?))??"
    r"(?: from (?P<former>[^,]+?))??"
    r"(?P<company> with .+| for (?:work|love|good|a (?:new )?job|their \w+)"
    r"| and (?:they )?(?:love|like)s? it(?: t?here)?)?"
)
# With these, it is one home of two, or a home of long ago.
_QUALIFIED = phrase(r"\b(?:and|but|during|on|at|when|as|for)\b")
_NO_TOWN = phrase(
    rf"town|country|fear|hope|denial|poverty|{APPLICATION}|{DEVELOPMENT_TOOL}|(?-i:[A-Z]+)|.*\d.*"
    r"|.*\b(?:street|road|avenue|lane|building|block|house|hall|tower|zone|spreadsheets)\b.*"
)
_WITH_HOUSEHOLD = phrase(r"\bwith their (?:family|wife|husband|partner|kids|\w+friend)\b")


def _home(match: re.Match[str]) -> Claim | None:
    place, region = match["place"], match["region"] or ""
    if match["who"].endswith("team") or _QUALIFIED.search(f"{place} {region}"):
        return None
    if not is_place(place) and (not is_name(place) or _NO_TOWN.fullmatch(place)):
        return None
    if is_place(place) and is_place(region) and are_apart(usual_name(place), usual_name(region)):
        # The gazetteer knows only a namesake of Paris, Texas, so the state has to stand for it.
        place, region = region, place
    return Claim(
        subject_for(match["who"], "lives in"),
        tuple(usual_name(place).split()),
        # An unknown word in lower case may be a town, or "hoodies".
        kind=PLACE if is_place(place) or not place.islower() else "",
        detail=detail_of(region) | detail_of(match["company"]),
    )


def _move(match: re.Match[str]) -> Claim | None:
    """People also move to apps, teams and employers, so something must show that it is a home."""
    former = match["origin"] or match["former"] or ""
    if not is_place(former) and _NO_TOWN.fullmatch(former):
        return None
    names_a_place = any(map(is_place, (match["place"], match["region"] or "", former)))
    is_home = names_a_place or match["house"] or _WITH_HOUSEHOLD.search(match[0])
    return _home(match) if is_home else None


FRAMES = (
    Frame(
        rf"{WHO}(?: (?:lives?|resides?|settled|is (?:based|living|located)|has lived"
        rf"|has been living) in|'s home is in) {_WHERE}",
        _home,
    ),
    Frame(
        rf"{WHO} (?:has )?(?:(?P<house>relocated|emigrated|moved (?:house|home))|moved)"
        rf"(?: from (?P<origin>[^,]+?))?(?: back| over)? to {_WHERE}",
        _move,
    ),
)
