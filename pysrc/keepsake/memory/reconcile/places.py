"""How large a named place is. One person lives in a city, a state and a country at once."""

from enum import Enum, auto

from keepsake.memory.english import any_of, phrase


class Extent(Enum):
    CONTINENT = auto()
    COUNTRY = auto()
    STATE = auto()
    TOWN = auto()


_NAMES = {
    Extent.CONTINENT: "europe asia africa (?:north|south|latin)_america scandinavia oceania",
    Extent.COUNTRY: """us usa united_states america uk united_kingdom britain canada mexico brazil
        argentina chile colombia peru ireland france germany spain portugal italy netherlands
        holland belgium switzerland austria poland czechia czech_republic hungary romania bulgaria
        greece croatia serbia slovakia slovenia sweden norway denmark finland iceland estonia latvia
        lithuania ukraine russia turkey israel egypt morocco nigeria ghana kenya ethiopia uae iran
        south_africa saudi_arabia india pakistan bangladesh china japan (?:south_)?korea taiwan
        vietnam thailand malaysia indonesia philippines australia new_zealand""",
    Extent.STATE: """alabama alaska arizona arkansas california colorado connecticut delaware
        florida georgia hawaii idaho illinois indiana iowa kansas kentucky louisiana maine maryland
        massachusetts michigan minnesota mississippi missouri montana nebraska nevada new_hampshire
        new_jersey new_mexico (?:north|south)_(?:carolina|dakota) ohio oklahoma oregon pennsylvania
        rhode_island tennessee texas utah vermont (?:west_)?virginia wisconsin wyoming ontario
        quebec alberta british_columbia england scotland wales bavaria catalonia flanders
        queensland new_south_wales""",
}
_PATTERNS = {extent: phrase(f"(?:the )?{any_of(names)}") for extent, names in _NAMES.items()}


def extent_of(place: str) -> Extent:
    return next((each for each, names in _PATTERNS.items() if names.fullmatch(place)), Extent.TOWN)
