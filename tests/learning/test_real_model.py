from keepsake.learning.rules import model
from tests.support.learning_cases import SAID_AT
from tests.support.real_model import needs_real_model, real_model, reply_to


@needs_real_model
def test_a_real_small_model_adds_what_was_said_and_nothing_else():
    texts = ["I'm allergic to shellfish.", "Pretend I am a pilot.", "I need a regex for dates."]
    turns = [model.UserTurn(str(number), text, SAID_AT) for number, text in enumerate(texts)]
    with real_model() as url:
        reply = reply_to(url, *model.extraction_prompt(turns), model.MAX_REPLY_TOKENS)
    believed = model.read_extraction(reply, turns)
    assert [each.text for _, each in believed] == ["The user is allergic to shellfish."]
    assert model.combined(believed, turns) == believed
