"""Fitted weights, written by `python -m bench.recall_fit`. Do not edit them here."""

FACT_SIMILARITY = {
    "no_shared_words": 0.157,
    "share_of_words": 0.438,
}

FACT_ORDER = {
    "similarity_with_words": 21.288,
    "holds_a_name_from_the_prompt": 0.743,
    "resembles_most_facts": -14.872,
    "limits_the_advice_asked_for": 2.637,
}

FACT_RELEVANCE = {
    "baseline": -4.588,
    "similarity_with_words": 15.22,
    "holds_a_name_from_the_prompt": 1.96,
    "limits_the_advice_asked_for": 2.124,
    "prompt_asks_for_advice": 0.776,
    "prompt_speaks_of_self": 1.809,
    "prompt_asks_for_advice_for_self": -1.282,
    "impersonal_prompt_brings_material": -3.835,
    "log_of_prompt_terms": -0.865,
}

TURN_SIMILARITY = {
    "no_shared_words": 0.165,
    "share_of_words": 0.381,
}

TURNS = {
    "similarity": 4.215,
    "similarity_of_question_it_answers": 3.572,
    "best_similarity_nearby": 4.624,
    "word_match": 0.786,
    "word_match_of_question_it_answers": 0.919,
    "word_match_two_turns_before": 0.695,
    "best_word_match_nearby": 1.599,
    "share_of_words_that_it_brings_up": 1.769,
    "share_of_words_within_two_turns": 1.423,
    "share_of_words_in_conversation": 1.354,
    "by_named_speaker": 1.138,
    "said_in_named_period": 6.609,
    "said_just_after_named_period": 6.216,
    "said_just_before_named_period": 5.107,
    "tells_a_time_and_when_is_asked": 2.405,
    "tells_a_time_and_period_is_named": 1.308,
    "speaks_of_self": 0.622,
    "asks_a_question": -0.543,
    "holds_a_number": 0.662,
    "points_back": 0.51,
}
