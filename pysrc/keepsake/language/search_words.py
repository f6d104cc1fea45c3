"""The English words that carry no topic, and those that show what sort of statement a text is."""

from enum import IntEnum


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Facts are written about "the user", so that word tells no fact from another.
FUNCTION_WORDS = _words("""
    a about above after again all also am an and any anything are aren't as at be because been
    before being below between both but by can can't cannot could couldn't did didn't do does
    doesn't doing don't down during each either else ever few for from further had hadn't has
    hasn't have haven't having he her here hers herself him himself his how i if in into is isn't
    it its itself just let me might mine more most much must my myself no nor not of off on once
    only onto or other our ours ourselves out over own please same shall she should shouldn't so
    some something such than that the their theirs them themselves then there these they this
    those through to too under until up upon us user very was wasn't we were weren't what when
    where whether which while who whom whose why will with won't would wouldn't yet you your yours
    yourself
""")

# In a query these say what to do rather than what it is about, so they count for little.
REQUEST_WORDS = _words("""
    tell show give find know remember recall remind say ask mention discuss talk chat conversation
    explain describe write make help suggest recommend want need like look try get use good best
    great kind type sort thing way one many really go thanks hello hi hey ok okay yes
    summarise summary recap last previous earlier time leave left
""")


class WordClass(IntEnum):
    """A sort of word whose presence is recorded for each text."""

    SELF = 0
    TIME = 1
    STANCE = 2
    RESTRICTION = 3
    DECISION = 4
    QUESTION = 5
    NUMBER = 6
    POINTER = 7
    PROPOSAL = 8
    OTHER_PERSON = 9


CUE_WORDS = {
    WordClass.SELF: _words("i me my mine myself we our us"),
    WordClass.TIME: _words("""
        yesterday today tonight tomorrow ago last next recently lately since week weeks weekend
        month months year years monday tuesday wednesday thursday friday saturday sunday
    """),
    WordClass.STANCE: _words("""
        prefer prefers preferred preference favorite favourite rather dislike dislikes hate hates
        detest detests loathe loathes averse aversion uninterested
    """),
    WordClass.RESTRICTION: _words("""
        avoid avoids refuse refuses never only not no cannot can't don't doesn't won't must without
        allergic allergy allergies intolerant intolerance sensitive unable require requires need
        needs strict strictly always vegetarian vegan pescatarian halal kosher coeliac celiac
        diabetic teetotal afraid seasick
    """),
    WordClass.DECISION: _words("""
        decide decided decision agree agreed settle settled chose chosen conclusion concluded
        resolved approved
    """),
    WordClass.PROPOSAL: _words("let's we'll final"),
    WordClass.POINTER: _words("it that this they them these those"),
    WordClass.OTHER_PERSON: _words("""
        wife husband partner girlfriend boyfriend son daughter brother sister mother father mum mom
        dad parents aunt uncle cousin grandmother grandfather friend colleague neighbour neighbor
    """),
}
