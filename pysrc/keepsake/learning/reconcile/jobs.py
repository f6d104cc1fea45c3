"""Whom somebody works for, and as what."""

import re

from keepsake.language.english import any_of, phrase
from keepsake.learning.reconcile.claims import USER, WHO, Claim, Frame, detail_of, subject_for
from keepsake.learning.reconcile.values import GIVEN_NAMES, is_name
from keepsake.learning.reconcile.wording import words_of

_OCCUPATION = r"(?:[\w-]+ ){0,2}" + any_of(
    """nurse teacher doctor engineer developer programmer designer manager lawyer accountant
    analyst architect chef cook pilot vet dentist pharmacist plumber electrician mechanic
    carpenter consultant scientist researcher professor lecturer librarian journalist editor
    cashier waiter waitress barista bartender therapist paramedic firefighter officer
    receptionist recruiter salesperson technician surgeon midwife farmer director intern pm cto"""
)
_IS_OCCUPATION = phrase(_OCCUPATION)
_ON_THE_SIDE = phrase(r"\b(?:volunteer|freelancer?|part-time|member)\b")
_NO_EMPLOYER = phrase(r"(?:home|nights?|weekends|\d+|fun|free)\b|.*\b(?:on|and|but|during|at)\b")
# Beside an employer one has a place of work and somebody to work for. Neither replaces it.
_SITE = phrase(
    r"(?:.* )?"
    + any_of(
        r"""airport terminal(?:_\d)? station wharf square street road park campus site office branch
        depot warehouse headquarters hq heathrow gatwick stansted schiphol orly jfk lax o'hare
        laguardia changi narita haneda"""
    )
)
_PERSON = phrase(rf"(?:dr|mrs?|ms|miss|prof|professor)\.? .+|{any_of(GIVEN_NAMES)}")


def _employer(match: re.Match[str]) -> Claim | None:
    name, _, role = match["employer"].partition(" as ")
    if not is_name(name) or _NO_EMPLOYER.match(match["employer"]):
        return None
    role = match.groupdict().get("role") or role
    kind = "" if _ON_THE_SIDE.search(role) else _kind_of(name)
    subject = subject_for(match["who"], "works at")
    return Claim(subject, words_of(name), kind=kind, detail=detail_of(role))


def _kind_of(name: str) -> str:
    return "site" if _SITE.fullmatch(name) else "person" if _PERSON.fullmatch(name) else "name"


def _occupation(match: re.Match[str]) -> Claim:
    job = match["job"]
    is_whole_job = (" " not in job or _IS_OCCUPATION.fullmatch(job)) and not _ON_THE_SIDE.match(job)
    kind = "job" if is_whole_job else ""
    return Claim("works as", words_of(job), kind=kind, yields_to_change=True)


FRAMES = (
    Frame(
        rf"{WHO}(?: (?:works?|is working|(?:started|got|has|took) (?:a (?:new )?job|working))"
        r" (?:at|for)| is employed (?:by|at)| (?:was|got) hired (?:by|at)|'s employer is"
        rf"| (?:works as|is(?= an? {_OCCUPATION} at)) (?P<role>[\w -]+?) (?:at|for))"
        r" (?P<employer>.+)",
        _employer,
    ),
    # Without a post, "joined" may as well be a club.
    Frame(
        rf"{WHO} (?:has )?(?:joined|started at) (?P<employer>.+ as (?:an? )?{_OCCUPATION})",
        _employer,
    ),
    Frame(
        rf"{WHO} (?:is (?:unemployed|retired|jobless|out of work|between jobs))",
        lambda match: Claim(subject_for(match["who"], "works at"), negated=True),
    ),
    Frame(
        rf"{USER}(?: works? as| is working as| is employed as|'s job is)(?: an?)? (?P<job>.+)",
        _occupation,
    ),
    Frame(
        rf"{USER} (?:is|became|has been)(?: an?)? (?P<job>{_OCCUPATION})(?: by profession)?",
        lambda match: Claim("works as", words_of(match["job"]), yields_to_change=True),
    ),
)
