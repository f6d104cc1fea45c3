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
    "similarity": -0.944,
    "similarity_as_share_of_best": 2.446,
    "similarity_of_next_turn": 0.876,
    "similarity_two_turns_before": 1.903,
    "repeats_the_turn_before": -1.769,
    "similarity_of_question_it_answers": 3.9,
    "best_similarity_nearby": 2.927,
    "word_match": 0.655,
    "word_match_of_question_it_answers": 0.941,
    "word_match_two_turns_before": 0.184,
    "best_word_match_nearby": 1.591,
    "share_of_words_that_it_brings_up": 1.689,
    "share_of_words_within_two_turns": 1.592,
    "share_of_words_in_conversation": 1.423,
    "by_named_speaker": 1.139,
    "said_in_named_period": 6.595,
    "said_just_after_named_period": 5.914,
    "said_just_before_named_period": 4.811,
    "tells_a_time_and_when_is_asked": 2.269,
    "tells_a_time_and_period_is_named": 1.114,
    "speaks_of_self": 0.581,
    "asks_a_question": -0.513,
    "holds_a_number": 0.718,
    "points_back": 0.508,
}
