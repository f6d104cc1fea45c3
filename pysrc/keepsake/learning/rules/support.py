"""Whether the user's words bear out a sentence that a model proposes.

A model is trusted to choose and to shorten, never to add.
"""

import re

from keepsake.language.english import phrase, spelled_out, uninflected, word_set
from keepsake.learning.reconcile import Relation, relation, says_more
from keepsake.learning.rules.clauses import clauses_of
from keepsake.learning.rules.describe import is_teamwork
from keepsake.learning.rules.grammar import third_person
from keepsake.learning.rules.instructions import is_order
from keepsake.learning.rules.lasting import is_lasting, is_passing

# Two words of another language are forms of one word if they start with this many same letters.
_MIN_SHARED_LETTERS = 3

_GLUE = word_set(
    """the a an user they their them themselves he she his her do also really very that
    now currently just"""
)
# The user is the silent subject of "Vegan since May" and of "Big jazz fan here".
_FRAGMENT = phrase(
    r"(?:been|born|raised|based|living|working|studying|married|retired|vegan|vegetarian"
    r"|fluent|diagnosed|(?:not a |big |huge )?fan of|(?:father|mother|mum|mom|dad) of)\b"
    r"|[\w -]+(?= here$)"
)
_IDEOGRAPH = r"[\u3040-\u30ff\u3400-\u9fff]"
_FOREIGN_GLUE = word_set(
    """user benutzer benutzerin nutzer nutzerin der die das des ist hat sein seine ihr ihre l
    utilisateur utilisatrice le la de est a son sa ses s se el al del usuario usuaria es tiene su
    sus está utente è ha il suo sua dell o do usuário é tem seu gebruiker is heeft zijn van
    пользователь пользователя у 用 户 的 ユ ー ザ は の"""
)
_FOREIGN_NEGATION = phrase(
    r"\b(?:not|never|no|nicht|kein\w*|nie|niemals|pas|jamais|nunca|non|mai|não|niet|geen|nooit|inte"
    r"|ikke|не|нет|никогда)\b|[不没沒]|ない|ません"
)
_FOREIGN_PASSING = phrase(
    r"[?？¿]|^(?:wenn|falls|si|se|если)\b|如果|もし|需要|\b(?:wäre|würde|brauche|besoin|necesito"
    r"|bisogno|preciso|nodig|нужен|нужна|нужно)\b"
    r"|^(?:bitte|schreib|erklär|écri[sv]|expli[cq]|escrib|scriv|escrev|schrijf|напиши|объясни"
    r"|[请写帮])"
)
_FOREIGN_SELF = phrase(r"\b(?:ich|je|j|yo|soy|tengo|io|sono|eu|sou|ik|jag|jeg|jestem|я)\b|[我私僕]")
_FOREIGN_RELATIVE = phrase(
    r"\b(?:meine?|mon|ma|mes|mis?|mi[oa]|meu|minha|mijn|мо[йяи]) (\w+)|我的?(.)"
)


def supports_in_english(sentence: str, proposed: str) -> bool:
    for clause in clauses_of(sentence):
        words = _with_subject(clause.text)
        if is_passing(words) or not (is_lasting(words) or _is_about_user(words)):
            continue
        said = third_person(words, team=is_teamwork(words))
        if relation(proposed, said) is Relation.REPEAT and not says_more(proposed, said):
            return True
        if _is_part(proposed, said):
            return True
    return False


def content_words(text: str) -> list[str]:
    words = re.findall(r"\w+", re.sub(r"['’]s\b", "", spelled_out(text).lower()))
    return [word for word in map(uninflected, words) if word not in _GLUE]


def _with_subject(clause: str) -> str:
    if re.search(r"(?i)\b(?:I|my|is|are)\b", clause) or not _FRAGMENT.match(clause):
        return clause
    fragment = clause[0].lower() + clause[1:].removesuffix(" here")
    verb = {"been": "have", "born": "was", "raised": "was"}.get(fragment.split()[0], "am")
    return f"I {verb} {fragment}"


def _is_about_user(clause: str) -> bool:
    """Looser than the rules, which must decide without a model's opinion."""
    return bool(re.search(r"\b(?:I|my|our|we)\b", clause)) and not is_order(clause)


def _is_part(proposed: str, said: str) -> bool:
    """Whether `proposed` is one or more whole predicates of `said`, about the same person."""
    wanted, words = content_words(proposed), content_words(said)
    about_user = not re.match(r"(?i)(?:the )?user['’]s", proposed)
    if not wanted or about_user == said.startswith("The user's"):
        return False
    if {"not", "never", "no"} & set(words):
        return wanted == words
    starts = [0]
    if said.startswith("The user ") and not {"to", "who"} & set(words):
        starts += [index + 1 for index, word in enumerate(words) if word in ("and", "but")]
    for start in starts:
        end = start + len(wanted)
        is_whole = end >= len(words) or words[end] in ("and", "but", "because", "so", "since")
        if words[start:end] == wanted and is_whole:
            return True
    return False


def could_teach_in_any_language(sentence: str) -> bool:
    return not (_FOREIGN_PASSING.search(sentence) or is_passing(spelled_out(sentence)))


def speaks_of_self(sentence: str) -> bool:
    return bool(_FOREIGN_SELF.search(sentence) or _FOREIGN_RELATIVE.search(sentence))


def agrees_in_negation(sentence: str, proposed: str) -> bool:
    negated = _FOREIGN_NEGATION.search(spelled_out(proposed))
    return bool(_FOREIGN_NEGATION.search(sentence)) == bool(negated)


def supports_in_same_language(sentence: str, proposed: str) -> bool:
    """Every word was said, give or take its ending, and "my sister" has not become the user."""
    said, words = _foreign_words(sentence), _foreign_words(proposed)
    owned = [(match[1] or match[2]).lower() for match in _FOREIGN_RELATIVE.finditer(sentence)]
    new = [word for word in words if word not in _FOREIGN_GLUE]
    return (
        bool(new)
        and all(_has_form_of(word, said) for word in new)
        and all(_has_form_of(word, words) for word in owned[:1])
    )


def _foreign_words(text: str) -> list[str]:
    return re.findall(rf"{_IDEOGRAPH}|(?:(?!{_IDEOGRAPH})\w)+", text.lower())


def _has_form_of(word: str, words: list[str]) -> bool:
    needed = max(_MIN_SHARED_LETTERS, len(word) - 2)
    has_stem = word.isalpha() and len(word) >= needed
    return word in words or (has_stem and any(other.startswith(word[:needed]) for other in words))
