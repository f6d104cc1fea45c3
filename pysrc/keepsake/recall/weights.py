"""Fitted weights, written by `python -m training.recall`. Do not edit them here."""

FACT_SIMILARITY = {
    "no_shared_words": 0.121,
    "share_of_words": 0.303,
}

FACT_ORDER = {
    "similarity_with_words": 11.022,
    "holds_a_name_from_the_prompt": 1.961,
    "holds_what_the_prompt_calls_mine": 0.194,
    "is_on_a_needed_topic": 4.461,
    "tells_of_somebody_not_asked_about": -1.027,
    "is_a_limit_on_advice": 1.491,
    "is_worded_as_a_limit_on_advice": 0.717,
}

FACT_RELEVANCE = {
    "baseline": -3.365,
    "similarity_with_words": 9.644,
    "holds_a_name_from_the_prompt": 2.005,
    "holds_what_the_prompt_calls_mine": -0.097,
    "is_on_a_needed_topic": 3.41,
    "tells_of_somebody_not_asked_about": -1.545,
    "is_a_limit_on_advice": 0.499,
    "is_worded_as_a_limit_on_advice": 0.423,
    "log_of_prompt_terms": -0.597,
}

TURN_SIMILARITY = {
    "no_shared_words": 0.099,
    "share_of_words": 0.373,
}

TURNS = {
    "similarity_as_share_of_best": 2.364,
    "similarity_of_turn_before": 1.5,
    "similarity_of_question_it_answers": 0.793,
    "best_similarity_nearby": 3.918,
    "word_match": 1.097,
    "best_word_match_nearby": 0.952,
    "share_of_words_that_it_brings_up": 0.66,
    "share_of_words_within_two_turns": 0.132,
    "share_of_words_in_conversation": 0.852,
    "by_named_speaker": 2.036,
    "said_in_or_just_after_named_period": 5.081,
    "said_just_before_named_period": 2.397,
    "tells_a_time_and_when_is_asked": 1.241,
    "tells_a_time_and_period_is_named": 0.876,
    "speaks_of_self": 1.082,
    "asks_a_question": -0.11,
    "holds_a_number": 0.381,
    "log_of_terms": 0.528,
}
