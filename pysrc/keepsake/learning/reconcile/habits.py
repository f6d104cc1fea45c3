"""What somebody has, and what they regularly do."""

import re

from keepsake.language.english import any_of, singular, word_set
from keepsake.learning.reconcile.claims import COUNT, USER, WHO, Claim, Frame, key_of, subject_for
from keepsake.learning.reconcile.values import NUMBER
from keepsake.learning.reconcile.wording import verb_of, words_of

_WITHOUT_OBJECT = word_set("smoke run swim cycle meditate")
_VERBS = _WITHOUT_OBJECT | word_set(
    "use take play eat drink learn study speak wear teach attend collect coach practise go"
)
_SINGULARS = {singular(verb): verb for verb in _VERBS}
_OPENS_CIRCUMSTANCE = any_of(
    r"""on in at for with after before during from to when every each twice once daily weekly
    regularly often sometimes occasionally most again \d+_?mg"""
)
_THING = rf"(?:(?!(?:{_OPENS_CIRCUMSTANCE}|of|and|or|but|that)\b)[^\s,]++ ?){{1,3}}?"
# A second habit could hide behind "and", and would be lost with the first.
_CIRCUMSTANCE = rf"(?P<circumstance>\b{_OPENS_CIRCUMSTANCE}\b(?!.*(?:,|\b(?:and|but)\b)).*)?"
_DRIVEN_FOR_WORK = any_of("lot bus truck lorry van taxi cab forklift ambulance train tractor")


def _habit(match: re.Match[str]) -> Claim | None:
    """The circumstance is the value, so "plays no tennis" denies "plays tennis on Sundays"."""
    verb = verb_of(match["ongoing"]) if match["ongoing"] else _SINGULARS.get(match["verb"])
    if verb not in _VERBS or not (match["thing"] or verb in _WITHOUT_OBJECT):
        return None
    return Claim(
        subject_for(match["who"], f"{verb} {key_of(match['thing'] or '')}".strip()),
        words_of(f"{match['version'] or ''} {match['circumstance'] or ''}"),
        yields_to_change=bool(match["version"] and not match["circumstance"]),
    )


def _possession(match: re.Match[str]) -> Claim:
    subject = subject_for(match["who"], f"has {key_of(match['thing'])}")
    return (
        Claim(subject, words_of(match["count"]), kind=COUNT) if match["count"] else Claim(subject)
    )


FRAMES = (
    Frame(
        rf"{USER} (?:is allergic to|(?:ha(?:s|ve)|suffers? from) (?:an )?allerg(?:y|ies) to) (.+)"
        rf"|{USER} (?:ha(?:s|ve)|suffers? from) (?:an? )?(.+) allerg(?:y|ies)",
        lambda match: Claim(f"allergic to {key_of(match[1] or match[2])}"),
    ),
    Frame(
        rf"{WHO} (?:ha(?:s|ve)|owns?) (?:(?P<count>{NUMBER})|an?|any"
        rf"|their) (?:pet )?(?P<thing>{_THING})",
        _possession,
    ),
    Frame(
        rf"{USER} drives an? (?!{_DRIVEN_FOR_WORK}\b)(.+)",
        lambda match: Claim("has car", words_of(match[1]), yields_to_change=True),
    ),
    Frame(
        rf"{WHO} (?:is (?P<ongoing>\w+)ing|(?P<verb>\w+s))\b ?(?:any )?"
        rf"(?P<thing>{_THING})??(?:(?<= )(?P<version>v?\d+(?:\.\d+)*) ?)?{_CIRCUMSTANCE}",
        _habit,
    ),
)
