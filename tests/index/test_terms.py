import pytest

from keepsake.index.terms import name_terms, terms_of


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("cafe", "the CAFÉ opens"),
        ("café", "cafe\u0301"),
        ("strasse", "Straße"),
        ("tromso", "Tromsø"),
        ("ete", "l’été"),
        ("Ana", "Ana’s plan"),
        ("get_user_name", "call getUserName()"),
        ("getUserName", "GET_USER_NAME"),
        ("http server", "HTTPServer"),
        ("api", "two APIs"),
        ("docker", "明天用docker部署新版本"),
        ("部署", "明天用docker部署新版本"),
        ("猫", "我有一只猫。"),
        ("docker", "ｄｏｃｋｅｒ"),
        ("東京", "東京に住んでいます"),
        ("서울", "서울에서 살아요"),
        ("новый дом", "В НОВОМ ДОМЕ"),
        ("δρόμος", "στους δρόμους"),
        ("كتاب", "الكتاب"),
        ("किताब", "किताबें"),
        ("москва", "МОСКВА—столица"),
        ("हिन्दी", "मैं हिन्दी बोलता हूँ"),
        ("c++", "I write C++."),
        ("budget", "the\u00a0“budget”…"),
    ],
)
def test_spellings_of_a_term_match(query, text):
    assert terms_of(query)
    assert terms_of(query).keys() <= terms_of(text).keys()


def test_language_names_that_differ_by_a_sign_stay_apart():
    assert len(terms_of("C C++ C#")) == 3


def test_function_words_and_broken_characters_give_no_terms():
    assert not terms_of("What is it that they don't do? \ud800 \x00")


def test_names_and_identifiers_are_told_from_plain_words():
    found = name_terms("Ask Ngozi about syncLedger and ticket 4417")
    words = terms_of("ngozi syncledger 4417")
    assert found == set(words)
