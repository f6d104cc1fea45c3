"""The sentences of a turn that may be learned from."""

from keepsake.language import Utterance, in_own_voice
from keepsake.model.secrets import MASK, hands_over_credential, mask_secrets

# Nobody types more than this about themselves. Of a longer turn, only the first line is read.
_MAX_TYPED_CHARACTERS = 4000


def own_sentences(text: str) -> list[str]:
    """Those in the user's own voice. One that hands over a credential is masked whole."""
    typed = (
        mask_secrets(text[:_MAX_TYPED_CHARACTERS]).replace("\r\n", "\n").lstrip("\ufeff").strip()
    )
    sentences = in_own_voice(
        typed.partition("\n")[0] if len(text) > _MAX_TYPED_CHARACTERS else typed
    )
    for position, sentence in enumerate(sentences):
        if hands_over_credential(sentence):
            sentences[position] = MASK
            # "My dog is called Rex. That is my password too."
            if position and Utterance(sentence).mentions_the_last:
                sentences[position - 1] = MASK
    return sentences


def sounds_like_statement(text: str) -> bool:
    """A guess by grammar alone, for where the judge cannot be waited for."""
    return any(Utterance(each).as_sentence(is_tidy=True) for each in own_sentences(text))
