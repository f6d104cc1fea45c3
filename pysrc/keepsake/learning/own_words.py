"""Telling what users say in their own voice from what they paste, quote or play."""

import re

from keepsake.language.english import QUOTED, any_of, phrase
from keepsake.language.speech import REPAIR
from keepsake.model.secrets import MASK, hands_over_credential, mask_secrets

# Nobody types more than this about themselves. Of a longer turn, only the opening lines are read.
MAX_TYPED_CHARACTERS = 4000
MAX_LINE_CHARACTERS = 2000
MAX_SENTENCE_CHARACTERS = 500

_CODE_BLOCK = re.compile(r'(```|~~~|""").*?(?:\1|\Z)|<(\w+)>.*?</\2>', re.DOTALL)
_LONG_QUOTATION = re.compile(r'(?:^|(?<=\s))["“][^"“”]*\n[^"“”]*["”]')
_NOT_PROSE = re.compile(r"\s*(?:>|#|//|/\*|--\s|\$ |\||<\w)|(?: {4}|\t)\s*[^\s*-]|.*[{}]\s*$")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_SENTENCE_END = re.compile(
    rf"(?P<quoted>{QUOTED})|\b(?:am|den|dem|der|zum|vom|ab|bis) \d\d?\.|"
    r"\b(?i:mrs?|ms|dr|st|prof|vs|e\.g|i\.e|approx|jr|sr)\.|\b(?:[A-Z]\.)+"
    rf"(?! (?:I|My)\b)|(?P<end>[.!?…]++(?=\s|$)(?! (?i:{REPAIR}))|[。！？])"
)

_TEXT = any_of(
    """text sentence paragraph passage e-?mail letter message essay review tweet post article story
    poem bio dialog(?:ue)? conversation transcript note draft statement phrase excerpt comment line
    quote lyric speech resume cv entry input caption"""
)
_WORK_ON_TEXT = phrase(
    r"(?:^|\b(?:please|you|to|and|then|now|me|also) |, )"
    + any_of(
        """translate proofread rewrite re-write rephrase reword paraphrase summari[sz]e classify
        categori[sz]e transcribe punctuate"""
    )
    + r"\b|\b"
    + any_of(
        """edit correct fix check improve polish shorten expand continue complete finish analy[sz]e
        review rate grade convert turn make change extract reply_to respond_to answer read explain
        simplify format label repeat"""
    )
    + rf" (?:(?:this|these|the|my|each)(?: \w+)? {_TEXT}s?\b"
    r"|(?:the |my )?(?:grammar|spelling|tone))"
    r"|\bhow (?:do|would|can) (?:you|i) say\b|\bhow to say\b|\bgrammatical"
    r"|^is (?:this|the following)(?: \w+)? (?:correct|right|natural)\?$"
    r"|^(?:übersetze|tradu[ciz]\w*|vertaal|переведи)|翻译|翻訳"
)
_POINTS_AT_MATERIAL = phrase(
    rf"\b(?:the following|as follows|(?:given|provided|attached) {_TEXT}|{_TEXT}s? below"
    rf"|you(?: are|['’]re| will be) (?:given|provided)|here(?: is| are|['’]s) .{{0,30}}\b{_TEXT}s?"
    r"|here(?: is|['’]s) what .{1,30} (?:wrote|said|sent|says)"
    rf"|(?:got|received|found|sent(?: me)?|wrote|pasted?|pasting) this)\b"
)
_POINTS_BACK = phrase(r"\b(?:this|that|it|above)\b|^\W*\w+ (?:in)?to \w+\W*$")
_MAKE_BELIEVE = phrase(
    r"(?:^|, |\b(?:please|let['’]?s|let us|now|you to|can you|just|and) )"
    r"(?:pretend|imagine|suppose|supposing|assume|assuming|act (?:as|like)"
    r"|picture (?:this|yourself)"
    r"|play (?:the|a) (?:role|part|game)|speak (?:as|like)|embody|take on the)\b"
    r"|\brole[- ]?play(?! ?(?:ing )?games?)|\bas (?:if|though) i (?:were|am)\b"
    r"|\bhypothetical|\bin character\b|\bthought experiment|\bmock interview"
    r"|^(?:let['’]?s |let us )?say,? (?:that )?(?:i|im|we|my)\b|^what if\b"
    r"|^if (?:i|we) (?:were|won)\b|^wenn ich .*(?:wäre|hätte)"
    r"|^si (?:yo )?(?:fuera|tuviera)|^si j['’]étais"
    r"|\bthe (?:role|persona) of\b"
    r"|^(?:you are|you['’]re) (?:now )?(?:an?|my|the) |\bfor the sake of argument"
    r"|\b(?:in|for) (?:this|my|our|the) (?:story|novel|scenario|scene|game|campaign|exercise)"
    r"(?:,| (?:i|im|you)\b)|\byou(?:['’]ll| will)? (?:be|play) (?:the|an?|my) "
    r"|\bmy character\b|\b(?:first person|point of view of|perspective of)\b|\briddle\b"
    r"|^(?:stell dir vor|angenommen|tu so|imagina|supongamos|finge|imaginez|supposons|fais comme"
    r"|immagina|stel je voor|представь)|假装|假设|扮演"
)
_TAKEN_BACK = phrase(
    r"\b(?:just kidding|only joking|just joking|jk|lol not really|that was a (?:lie|joke))\b| /s$"
)
_WORD_PROBLEM = phrase(
    r"\bhow (?:many|much|old)\b[^.?]{0,60}\b(?:left|remain\w*|in total|altogether|(?:do|did|will) i"
    r" (?:now )?(?:have|spend|pay)|am i|is (?:my|he|she)|does \w+ have)\b"
    r"|\bwhat(?: is|['’]s) the (?:probability|total)\b|\b(?:who|what) am i\?"
)
_LETTER = phrase(r"(?:dear \w|to whom it|(?:subject|from|to|re|cc):)")
_SIGN_OFF = re.compile(
    r"^(?:(?:best|kind|warm) (?:regards|wishes)|regards|sincerely|yours \w+|best),?\s*\n\s*\w",
    re.IGNORECASE | re.MULTILINE,
)
_INTRODUCES_SELF = phrase(
    r"\babout (?:me|myself|us|(?:my|our|the) project)\b|\b(?:fyi|btw|context|background|update"
    r"|news"
    r"|correction|fun fact|for the record|by the way|ps|from now on|going forward|reference)\W*$"
    r"|^(?:note|my (?:preferences|details))\W*$"
)
_PERSONAL = phrase(r"\b(?:i|im|me|my|we|our|always|never|from now on)\b")
_GREETING = phrase(r"(?:hi|hey|hello|thanks|thank you|good \w+|ok|okay|great|no|yes|actually)\b")
_REFERS_BACK = phrase(r"(?:\w+ ){0,3}(?:that|this|it|which|same)\b")
_REPORTS = phrase(
    rf"\b(?:this|these|said|says|wrote|writes|asked|asks|sent|texted|replied|reads|from|{_TEXT}s?"
    r"|schreibt|schrieb|sagt|dice|dijo|escribi[oó]|escribe|dit|écrit|disse|escreveu|пишет|написала?)"
    r"\b(?! now on)|[说写发]"
)
_LABEL = re.compile(r"[^:\"“]{1,200}?(?::(?!\d|//|[)(DP])|：)")


def own_sentences(text: str) -> list[str]:
    """The sentences of a turn that the user means as their own.

    One that hands over a credential is masked whole.
    """
    typed = _typed_part(text)
    if _TAKEN_BACK.search(typed) or _WORD_PROBLEM.search(typed):
        return []
    lines = [line for line in typed.splitlines() if line.strip() and not _NOT_PROSE.match(line)]
    if _SIGN_OFF.search(typed) or (lines and _is_task_heading(lines[0])):
        lines = [] if lines and _GREETING.match(lines[0]) else lines[:1]
    sentences = [
        sentence
        for line in lines
        if len(line) <= MAX_LINE_CHARACTERS
        for sentence in split_sentences(_BULLET.sub("", line))
    ]
    own = [each for each in _before_material(sentences) if len(each) <= MAX_SENTENCE_CHARACTERS]
    return _without_credentials(own)


def split_sentences(line: str) -> list[str]:
    sentences = []
    start = 0
    for match in _SENTENCE_END.finditer(line):
        if match["end"] or re.search(r"[.!?].$", match["quoted"] or ""):
            sentences.append(line[start : match.end()])
            start = match.end()
    return [" ".join(each.split()) for each in (*sentences, line[start:]) if each.strip()]


def _without_credentials(sentences: list[str]) -> list[str]:
    masked = list(sentences)
    for position, sentence in enumerate(sentences):
        if hands_over_credential(sentence):
            masked[position] = MASK
            # "My dog is called Rex. That is my password too."
            if position and _REFERS_BACK.match(sentence):
                masked[position - 1] = MASK
    return masked


def _typed_part(text: str) -> str:
    typed = mask_secrets(text[:MAX_TYPED_CHARACTERS]).replace("\r\n", "\n").lstrip("\ufeff").strip()
    if len(text) > MAX_TYPED_CHARACTERS:
        typed = typed.partition("\n")[0]
    return _LONG_QUOTATION.sub("\n", _CODE_BLOCK.sub("\n", typed))


def _is_task_heading(line: str) -> bool:
    """An impersonal first line, with more below it, sets a task: the rest is its input."""
    is_english = re.search(r"(?i)\b(?:the|a|an|this|these|of|to|for)\b", line)
    is_personal = _PERSONAL.search(line) or _GREETING.match(line) or _INTRODUCES_SELF.search(line)
    return bool(is_english) and not is_personal


def _before_material(sentences: list[str]) -> list[str]:
    own: list[str] = []
    for position, sentence in enumerate(sentences):
        if _MAKE_BELIEVE.search(sentence) or _LETTER.match(sentence):
            break
        is_standing = re.match(r"(?i)(?:please )?(?:always|never|from now on|whenever)\b", sentence)
        task = None if is_standing else _WORK_ON_TEXT.search(sentence)
        if task and not _is_occupation(sentence, task):
            is_last = position == len(sentences) - 1 and ":" not in sentence
            if is_last and task.start() < 9 and _POINTS_BACK.search(sentence[task.start() :]):
                return []
            own.append(sentence[: task.start()])
            break
        label = _LABEL.match(sentence)
        if label and _INTRODUCES_SELF.search(label[0]):
            own.append(sentence[label.end() :].strip())
        elif _POINTS_AT_MATERIAL.search(sentence) or (label and _REPORTS.search(label[0])):
            break
        else:
            own.append(sentence)
    return [sentence for sentence in own if sentence]


def _is_occupation(sentence: str, task: re.Match[str]) -> bool:
    """ "I like to translate poems" tells of the work; it does not ask for it."""
    before = sentence[: task.end()]
    return bool(re.match(r"(?i)i (?!.*\b(?:you|need|want|help|have to|would)\b)", before))
