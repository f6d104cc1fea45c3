"""Which turns are corrections of style: "No, use single quotes"."""

from dataclasses import replace

from keepsake.language import Opinion, read_remarks
from keepsake.learning.own_words import own_sentences
from keepsake.model.secrets import MASK, mask_secrets

# A correction is a remark. In anything longer, words of style describe the task at hand.
MAX_CORRECTION_CHARACTERS = 600


def corrections_in(text: str) -> list[Opinion]:
    """What a turn says about style, if it objects to a reply or speaks of nothing else."""
    if len(text) > MAX_CORRECTION_CHARACTERS:
        return []
    remarks = read_remarks(text, _without_secrets)
    opinions = remarks.opinions if remarks.objects or not remarks.says_more else []
    return [replace(each, quote=" ".join(mask_secrets(text).split())) for each in opinions]


def only_corrects_style(text: str) -> bool:
    """Such a turn holds no fact."""
    return bool(corrections_in(text)) and not read_remarks(text, _without_secrets).says_more


def _without_secrets(text: str) -> list[str]:
    return [each for each in own_sentences(text) if MASK not in each]
