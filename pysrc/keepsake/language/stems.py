"""A light English stemmer: the forms of one word share a stem, which need not be a word."""

import re

_IRREGULAR_FORMS = """
    eat:ate,eaten become:became begin:began,begun break:broke,broken bring:brought build:built
    buy:bought catch:caught child:children choose:chose,chosen come:came draw:drew,drawn
    drink:drank,drunk drive:drove,driven fall:fell,fallen feed:fed feel:felt fight:fought
    find:found fly:flew,flown foot:feet forget:forgot,forgotten get:got,gotten give:gave,given
    go:went,gone,goes,going grow:grew,grown hear:heard hold:held keep:kept know:knew,known
    lead:led learn:learnt lose:lost make:made man:men mean:meant meet:met mouse:mice pay:paid
    ride:rode,ridden run:ran say:said see:saw,seen sell:sold send:sent shoot:shot sing:sang,sung
    sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen
    swim:swam,swum take:took,taken teach:taught tell:told think:thought throw:threw,thrown
    tooth:teeth understand:understood use:used,using wake:woke wear:wore,worn wife:wives win:won
    woman:women write:wrote,written agree:agreed favorite:favourite,favourites
    die:died,dying movie:movies cookie:cookies
"""
_BASE_FORMS = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _IRREGULAR_FORMS.split())
    for form in forms.split(",")
}
# Longest first. Each is replaced only where a stem of `_SHORTEST_ROOT` letters remains.
_DERIVATIONS = {
    "ization": "iz",
    "isation": "iz",
    "ational": "",
    "ation": "",
    "ical": "",
    "ment": "",
    "ness": "",
    "ship": "",
    "ful": "",
    "ity": "",
    "ive": "",
    "ion": "",
    "ist": "",
    "ism": "",
    "ate": "",
    "ise": "iz",
    "ly": "",
    "ic": "",
    "al": "",
    "er": "",
}
_DERIVED_BY_LAST_LETTER = {
    last: tuple(ending for ending in _DERIVATIONS if ending.endswith(last))
    for last in {ending[-1] for ending in _DERIVATIONS}
}
_SHORTEST_ROOT = 4
_ONE_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]").fullmatch
_HAS_VOWEL = re.compile(r"[aeiouy]").search


def stem(word: str) -> str:
    """The stem of a lower-case word."""
    if word in _BASE_FORMS:
        word = _BASE_FORMS[word]
    elif word.endswith(("s", "ed", "ing")):
        word = _uninflected(word)
    if len(word) <= 3:
        return word
    if word.endswith("our") and len(word) > 5:
        return word[:-3] + "or"
    if word.endswith(_DERIVED_BY_LAST_LETTER.get(word[-1], ())):
        word = _underived(word)
    # A silent e stays where it tells two words apart, as in "plan" and "plane".
    if word[-1] in "ey" and len(word) > 3 and not _ONE_SHORT_SYLLABLE(word[:-1]):
        return word[:-1]
    return word


def _uninflected(word: str) -> str:
    if len(word) > 4 and word.endswith(("ies", "ied")):
        return word[:-3] + "y"
    if len(word) > 3 and word[-1] == "s" and not word.endswith(("ss", "us", "is", "news")):
        word = word[:-1]
    if word.endswith("ing"):
        return _without_ending(word, 3)
    if word.endswith("ed") and not word.endswith("eed"):
        return _without_ending(word, 2)
    return word


def _without_ending(word: str, letters: int) -> str:
    root = word[:-letters]
    if len(root) < 3 or not _HAS_VOWEL(root):
        return word
    if len(root) > 3 and root[-1] == root[-2] and root[-1] not in "aeioulsfz":
        return root[:-1]
    if _ONE_SHORT_SYLLABLE(root) or root.endswith(("at", "is")):
        return root + "e" if root[-3] not in "aeiou" else root
    return root


def _underived(word: str) -> str:
    if word.endswith(("cision", "vision")) and len(word) > 6:
        return word[:-4] + "d"
    for ending in _DERIVED_BY_LAST_LETTER[word[-1]]:
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_ROOT:
            root = word[: -len(ending)] + _DERIVATIONS[ending]
            return root + "e" if _ONE_SHORT_SYLLABLE(root) else root.removesuffix("i")
    return word
