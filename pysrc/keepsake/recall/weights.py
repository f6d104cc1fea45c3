"""Fitted weights, written by `python -m bench.recall_fit`. Do not edit them here."""

FACT_SIMILARITY = {
    "no_shared_words": 0.154,
    "share_of_words": 0.469,
}

FACTS = {
    "baseline": -8.537,
    "similarity": 18.701,
    "share_of_words": 0.766,
    "resembles_most_facts": -20.644,
    "states_taste_or_limit": -0.978,
    "states_taste_or_limit_and_advice_is_asked": 3.899,
    "prompt_asks_for_advice": -0.427,
    "prompt_speaks_of_self": 3.462,
    "prompt_asks_for_advice_for_self": -3.124,
    "prompt_sets_a_task": -0.337,
}

TURN_SIMILARITY = {
    "no_shared_words": 0.165,
    "share_of_words": 0.373,
}

TURNS = {
    "similarity": 4.23,
    "similarity_of_question_it_answers": 3.547,
    "best_similarity_nearby": 4.686,
    "word_match": 0.787,
    "word_match_of_question_it_answers": 0.944,
    "word_match_two_turns_before": 0.711,
    "best_word_match_nearby": 1.603,
    "share_of_words_that_it_brings_up": 1.828,
    "share_of_words_within_two_turns": 1.348,
    "share_of_words_in_conversation": 1.404,
    "by_named_speaker": 1.139,
    "said_in_named_period": 6.62,
    "said_just_after_named_period": 6.209,
    "said_just_before_named_period": 5.083,
    "tells_a_time_and_when_is_asked": 2.442,
    "tells_a_time_and_period_is_named": 1.307,
    "speaks_of_self": 0.617,
    "asks_a_question": -0.542,
    "holds_a_number": 0.659,
    "points_back": 0.513,
}
