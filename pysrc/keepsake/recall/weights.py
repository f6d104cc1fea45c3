"""Fitted weights, written by `python -m bench.recall.fit`. Do not edit them here."""

FACT_SIMILARITY = {
    "no_shared_words": 0.156,
    "share_of_words": 0.451,
}

FACT_ORDER = {
    "similarity_with_words": 19.15,
    "holds_a_name_from_the_prompt": 0.962,
    "holds_what_the_prompt_calls_mine": 1.771,
    "shares_a_topic_with_a_personal_prompt": 2.246,
    "tells_of_somebody_not_asked_about": -2.722,
    "limits_the_advice_asked_for": 2.905,
    "resembles_most_facts": -18.725,
}

FACT_RELEVANCE = {
    "baseline": -4.344,
    "similarity_with_words": 14.543,
    "holds_a_name_from_the_prompt": 2.345,
    "holds_what_the_prompt_calls_mine": 2.314,
    "shares_a_topic_with_a_personal_prompt": 1.91,
    "tells_of_somebody_not_asked_about": -4.574,
    "limits_the_advice_asked_for": 2.811,
    "prompt_asks_for_advice": 0.03,
    "prompt_speaks_of_self": 1.651,
    "prompt_asks_for_advice_for_self": -1.05,
    "prompt_has_a_topic": -0.85,
    "impersonal_prompt_brings_material": -3.919,
    "log_of_prompt_terms": -0.882,
}

TURN_SIMILARITY = {
    "no_shared_words": 0.164,
    "share_of_words": 0.384,
}

TURNS = {
    "similarity_as_share_of_best": 2.096,
    "similarity_of_next_turn": 0.923,
    "similarity_two_turns_before": 2.198,
    "repeats_the_turn_before": -2.05,
    "similarity_of_question_it_answers": 3.991,
    "best_similarity_nearby": 2.557,
    "word_match": 0.658,
    "word_match_of_question_it_answers": 0.721,
    "best_word_match_nearby": 1.678,
    "share_of_words_that_it_brings_up": 1.273,
    "share_of_words_within_two_turns": 1.813,
    "share_of_words_in_conversation": 1.407,
    "by_named_speaker": 1.126,
    "said_in_named_period": 5.605,
    "said_just_after_named_period": 5.142,
    "said_just_before_named_period": 2.252,
    "tells_a_time_and_when_is_asked": 2.291,
    "tells_a_time_and_period_is_named": 1.121,
    "speaks_of_self": 0.637,
    "asks_a_question": -0.567,
    "holds_a_number": 0.701,
    "points_back": 0.534,
}
