from keepsake.learning.extraction import MAX_REPLY_TOKENS, extraction_prompt
from tests.support.judging import checked, said
from tests.support.real_model import needs_real_model, real_model, reply_to


@needs_real_model
async def test_a_real_small_model_adds_nothing_that_was_not_said():
    texts = ["I'm allergic to shellfish.", "Pretend I am a pilot.", "I need a regex for dates."]
    with real_model() as url:
        reply = reply_to(url, *extraction_prompt([*map(said, texts)], []), MAX_REPLY_TOKENS)
    believed = [each.text for text in texts for each in await checked(text, reply)]
    assert all("shellfish" in text for text in believed)
