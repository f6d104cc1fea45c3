"""Fitted weights, written by `python -m bench.recall_fit`. Do not edit them here."""

FACT_SIMILARITY = {
    "no_shared_words": 0.157,
    "share_of_words": 0.44,
}

FACT_ORDER = {
    "similarity_with_words": 21.288,
    "holds_a_name_from_the_prompt": 0.743,
    "resembles_most_facts": -14.88,
    "limits_the_advice_asked_for": 2.636,
}

FACT_RELEVANCE = {
    "baseline": -4.59,
    "similarity_with_words": 15.237,
    "holds_a_name_from_the_prompt": 1.958,
    "limits_the_advice_asked_for": 2.115,
    "prompt_asks_for_advice": 0.784,
    "prompt_speaks_of_self": 1.81,
    "prompt_asks_for_advice_for_self": -1.28,
    "impersonal_prompt_brings_material": -3.833,
    "log_of_prompt_terms": -0.867,
}

TURN_SIMILARITY = {
    "no_shared_words": 0.164,
    "share_of_words": 0.384,
}

TURNS = {
    "similarity_as_share_of_best": 2.097,
    "similarity_of_next_turn": 0.922,
    "similarity_two_turns_before": 2.197,
    "repeats_the_turn_before": -2.05,
    "similarity_of_question_it_answers": 3.991,
    "best_similarity_nearby": 2.558,
    "word_match": 0.658,
    "word_match_of_question_it_answers": 0.721,
    "best_word_match_nearby": 1.68,
    "share_of_words_that_it_brings_up": 1.272,
    "share_of_words_within_two_turns": 1.813,
    "share_of_words_in_conversation": 1.406,
    "by_named_speaker": 1.126,
    "said_in_named_period": 5.605,
    "said_just_after_named_period": 5.142,
    "said_just_before_named_period": 2.252,
    "tells_a_time_and_when_is_asked": 2.291,
    "tells_a_time_and_period_is_named": 1.122,
    "speaks_of_self": 0.637,
    "asks_a_question": -0.567,
    "holds_a_number": 0.701,
    "points_back": 0.534,
}
