"""The kinds of sentence whose subject and value are known, each with its usual wordings."""

import re
from collections.abc import Callable
from dataclasses import replace

from keepsake.memory.english import any_of, phrase, uninflected
from keepsake.memory.reconcile.claims import Claim
from keepsake.memory.reconcile.places import Extent, extent_of
from keepsake.memory.reconcile.values import DATE, NUMBER, TIME, plain_value
from keepsake.memory.reconcile.wording import verb_of, words_of

_SECOND_PREDICATE = phrase(r"\b(?:and|but|while) (?:is|has|was|does|they|the user|\w+s \w)|[.;] ")
_LIKES = (
    "(?:likes?|loves?|enjoys?|adores?|prefers?|is (?:fond of|into|keen on|a fan of)"
    "|ha(?:s|ve) a (?:preference|passion|weakness) for)"
)
_DISLIKES = (
    "(?:dislikes?|hates?|detests?|despises?|loathes?"
    "|ha(?:s|ve) an? (?:dislike (?:for|of)|aversion to))"
)
_ATTRIBUTE = any_of(
    """name nickname surname age birthday time_?zone e-?mail address phone_number number postcode
    (?:native|first|preferred|main)_language pronouns job job_title occupation employer manager boss
    (?:main|primary|default|current|preferred)_\\w+ editor blood_type \\w+_size password pin
    username hometown deadline budget goal_weight dentist doctor landlord
    (?:deploy(?:ment)?|build)_target database hosting_provider package_manager operating_system"""
)
_ONE_OF = (
    "single married engaged divorced widowed",
    "vegan vegetarian pescatarian omnivore",
    "left-handed right-handed",
)
_OPPOSITES = (
    "dark light",
    "metric imperial",
    "tabs spaces",
    "celsius fahrenheit",
    "short brief concise long detailed",
    "formal informal casual",
    "window aisle",
    "tea coffee",
    "single double",
)
_SYNONYMS = {"brief": "short", "concise": "short", "detailed": "long", "casual": "informal"}
_OCCUPATION = phrase(
    r"(?:[\w-]+ ){0,2}"
    + any_of(
        """nurse teacher doctor engineer developer programmer designer manager lawyer accountant
        analyst architect chef cook pilot vet dentist pharmacist plumber electrician mechanic
        carpenter consultant scientist researcher professor lecturer librarian journalist editor
        cashier waiter waitress barista bartender therapist paramedic firefighter officer
        receptionist recruiter salesperson technician surgeon midwife farmer"""
    )
)
# One "lives in" these, or "moves to" them, without changing address.
_NO_PLACE = phrase(
    r"(?:an?|the(?! (?-i:[A-Z]))|their|this|another|town|country|\w+ing(?<!beijing)(?<!reading)"
    r"|fear|hope|denial"
    r"|poverty|jeans|sales|management|linux|windows|mac|macos|android|ios|python|rust|go|vim|neovim"
    r"|emacs|typescript|react|postgres|aws|azure|github|gitlab|firefox|excel|slack)\b"
)
# In lower case, several words are seldom a name: "constant pain", "minimum wage".
_DESCRIPTION = re.compile(
    r"(?!(?:new|san|santa|são|sao|los|las|st|saint|rio|hong|cape|tel|buenos|kuala|fort) )"
    r"[a-z]+ (?!as |city\b)[a-z]"
)
_FOR_A_WHILE = phrase(r"\b(?:until|till|temporarily|for the (?:next|summer|winter|time being))\b")
# People have several of these, so two statements may be about two of them.
_ONE_OF_MANY = phrase(r"\b(?:friend|colleague|co-?worker|cousin|neighbou?r|client|student)\b")


def _claim(subject: str, value: str, kind: str = "") -> Claim:
    return Claim(subject, words_of(value), kind=kind)


def _key(text: str) -> str:
    return " ".join(map(uninflected, words_of(text)))


def _residence(match: re.Match[str]) -> Claim | None:
    place, *rest = re.split(r", | (?=with |in |from |for )", match["value"], maxsplit=1)
    extent = extent_of(place)
    is_unnamed = _NO_PLACE.match(place) or _DESCRIPTION.match(place)
    if (is_unnamed and extent is Extent.TOWN) or re.search(
        r"\b(?:and|but|during|on|at)\b", match["value"]
    ):
        return None
    subject = f"{_key(match['who'])} lives in".removeprefix("user ")
    return replace(_claim(subject, place, extent.name), detail=frozenset(words_of(" ".join(rest))))


def _employer(match: re.Match[str]) -> Claim | None:
    is_unnamed = re.match(
        r"(?:an?|the|their|home|night|weekends|\w+ing|\d+|fun|free)\b", match["value"]
    ) or _DESCRIPTION.match(match["value"])
    if is_unnamed or re.search(r"\b(?:on|and|but|during|at)\b", match["value"]):
        return None
    name, _, role = match["value"].partition(" as ")
    role = match["role"] or role
    return replace(_claim("works at", name, "name"), detail=frozenset(words_of(role)))


def _role(match: re.Match[str]) -> Claim | None:
    value = match["value"]
    for group in _ONE_OF:
        if value.lower() in group.split():
            return _claim(f"is {group.split()[0]} or not", value, "state")
    if match["works"]:
        return _claim(
            "works as", value, "job" if " " not in value or _OCCUPATION.fullmatch(value) else ""
        )
    return _claim("works as", value) if _OCCUPATION.fullmatch(value) else None


def _liking(liked: str) -> str:
    """ "To hike", "hiking" and "going hiking" are one pastime."""
    first, _, rest = re.sub(r"^(?:to go|going) (?=\w+ing\b)|^to ", "", liked).partition(" ")
    if re.fullmatch(r"[a-z]{3,}ing", first):
        first = verb_of(first.removesuffix("ing"))
    return f"likes {_key(f'{first} {rest}')}"


def _stance(match: re.Match[str]) -> Claim:
    liked = re.sub(
        r"^(?:eating|drinking|to eat|to drink) (?!(?:out|in|at|with|alone)\b)", "", match["value"]
    )
    is_preference = "prefer" in match[0][: match.start("value")]
    if is_preference and (ranked := re.fullmatch(r"(.+?) (?:over|to|rather than) (.+)", liked)):
        pair = " or ".join(sorted((_key(ranked[1]), _key(ranked[2]))))
        return _claim(f"prefers {pair}", ranked[1], "choice")
    for group in _OPPOSITES if is_preference else ():
        chosen = [word for word in liked.lower().split() if word in group.split()]
        if len(chosen) == 1:
            rest = _key(liked.lower().replace(chosen[0], "", 1))
            subject = f"prefers {group.split()[0]} or not {rest}".strip()
            return _claim(subject, _SYNONYMS.get(chosen[0], chosen[0]), "choice")
    return replace(_claim(_liking(liked), ""), negated=bool(match["dislikes"]))


def _attribute(match: re.Match[str]) -> Claim | None:
    # "The manager is away" describes the manager; "the manager is Ana" names one.
    names = re.match(r"(?:(?:on|in|at) )?(?:[A-Z\d+\"“]|\S*[\d@/])", match["value"])
    is_chosen = re.search(r"(?i)favou?rite|name$|preferred|language|zone|pronouns", match["what"])
    if not (names or is_chosen):
        return None
    return _claim(
        _key(match["what"]).removeprefix("user 's "), plain_value(match["value"]), "value"
    )


def _measure(match: re.Match[str]) -> Claim | None:
    if re.match(r"(?i)(?:it|this|that|there|he|she|they|an?|the user)\b(?!')", match["what"]):
        return None
    unit = _key(match["unit"] or match["label"] or "")
    is_time = match["time"] or re.fullmatch(r"at \d\d?", match["value"])
    kind = "date" if match["date"] else "time" if is_time else f"number {unit}"
    verb = (
        ""
        if re.match(r"is|are|will|(?:has |was )?moved|takes|happens", match["verb"])
        else match["verb"]
    )
    return _claim(_key(f"{match['what']} {verb}"), plain_value(match["value"]), kind)


Reader = Callable[[re.Match[str]], Claim | None]
_USER = "the user"
_WORDINGS: tuple[tuple[str, Reader], ...] = (
    (
        rf"(?P<who>{_USER}(?:'s \w+)?)(?: (?:lives?|resides?|is (?:based|living|located)|has lived"
        r"|has been living) in| (?:has )?(?:moved|relocated)(?: from [\w ]+?)?(?: back)? to"
        r"|'s home is in) (?P<value>.+)",
        _residence,
    ),
    (
        rf"{_USER}(?: (?:works?|is working|(?:started|got|has) (?:a (?:new )?job|working)) (?:at"
        rf"|for)"
        r"| works as (?P<role>[\w -]+?) (?:at|for)| is employed (?:by|at)|'s employer is)"
        r" (?P<value>.+)",
        _employer,
    ),
    (
        rf"{_USER}(?: is (?:called|named)| goes by|'s name is) (?P<value>.+)",
        lambda match: _claim("name", match["value"], "value"),
    ),
    (
        rf"{_USER}(?:'s age is| is| turned| is aged) (?P<value>\d{{1,3}})(?: ?years? old"
        rf"| years of age)?",
        lambda match: _claim("age", match["value"], "value"),
    ),
    (
        rf"{_USER} weighs (?P<value>\d[\d.]* ?(?P<unit>[a-z]+))",
        lambda match: _claim("weighs", match["value"], match["unit"]),
    ),
    (rf"{_USER} drives an? (?P<value>.+)", lambda match: _claim("drives", match["value"])),
    (
        rf"{_USER} wants to be called (?P<value>.+)",
        lambda match: _claim("called", match["value"], "value"),
    ),
    (
        rf"{_USER} wants the assistant to (?:always |only )?(?:answer|reply|respond)"
        r"(?: to the user)? in (?P<value>(?-i:[A-Z])\w+(?:ish|ch|an|ese|ic|eek|ndi)|\w+(?:ish"
        r"|ench))",
        lambda match: _claim("reply language", match["value"], "value"),
    ),
    (
        rf"{_USER} (?:is allergic to|(?:ha(?:s|ve)|suffers? from) (?:an )?allerg(?:y|ies) to) (.+)"
        rf"|{_USER} (?:ha(?:s|ve)|suffers? from) (?:an? )?(.+) allerg(?:y|ies)",
        lambda match: _claim(f"allergic to {_key(match[1] or match[2])}", ""),
    ),
    (
        rf"{_USER} (?:is (?:afraid|scared|terrified|frightened) of|ha(?:s|ve) a fear of"
        rf"|fears?) (.+)",
        lambda match: _claim(f"fears {_key(match[1])}", ""),
    ),
    (rf"{_USER} (?:{_LIKES}|(?P<dislikes>{_DISLIKES})) (?P<value>.+)", _stance),
    (
        rf"{_USER} is an? (.+) (?:fan|lover)",
        lambda match: _claim(_liking(match[1]), ""),
    ),
    (
        rf"{_USER}(?:(?P<works> works? as| is working as| is employed as|'s job is)| is| became"
        rf"| went"
        r"| has been| follows| eats)(?: an?)? (?P<value>.+?)(?: diet| by profession)?",
        _role,
    ),
    (
        rf"{_USER} (?:ha(?:s|ve)|owns?) (?:(?P<count>{NUMBER})|an?|any) (?:pet )?(?P<what>[a-z]+)",
        lambda match: _claim(
            f"has {_key(match['what'])}", match["count"] or "", "count" if match["count"] else ""
        ),
    ),
    (
        rf"(?P<what>{_USER}'s (?:[\w' ]+ )?(?:favou?rite [\w -]+?|{_ATTRIBUTE})"
        rf"|the (?!user\b)(?:\w+ ){{0,2}}{_ATTRIBUTE}) (?:is|are|(?:has )?changed to)"
        rf" (?P<value>.+)",
        _attribute,
    ),
    (rf"(?P<value>.+) (?:is|are) (?P<what>{_USER}'s favou?rite [\w -]+)", _attribute),
    (
        r"(?P<what>.+?) (?P<verb>is (?:due|scheduled for|set to)|is|are|will be|(?:has "
        r"|was )?moved to"
        r"|takes place|happens|leaves|departs|arrives|starts|begins|ends|opens|closes|expires"
        r"|costs|(?:runs|listens) on port)"
        rf" (?P<value>(?:on |at |in )?(?:(?P<date>{DATE}(?: at {TIME})?)|(?P<time>{TIME})"
        r"|(?P<label>room|gate|floor|desk|port|version) \w*\d[\w.]*"
        r"|[$€£-]?\d[\d.,]*(?P<unit> ?(?:%|[a-z]+(?: old)?))?))",
        _measure,
    ),
)


_FRAMES = [(phrase(pattern), reader) for pattern, reader in _WORDINGS]


def framed(core: str) -> Claim | None:
    if _SECOND_PREDICATE.search(core) or _ONE_OF_MANY.search(core) or _FOR_A_WHILE.search(core):
        return None
    for pattern, reader in _FRAMES:
        if (match := pattern.fullmatch(core)) and (claim := reader(match)):
            return claim
    return None
