import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.learning.extraction import extraction_prompt
from keepsake.model.secrets import MASK, mask_secrets
from tests.support.judging import believed, judged, said

# Put together here, so that no scanner takes the file for a leak.
BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
KEYS = [
    *(prefix + BODY for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_")),
    *(prefix + BODY for prefix in ("github_pat_", "glpat-", "AIza", "xoxb-", "hf_", "npm_")),
    "AKIA" + "A1B2C3D4E5F6G7H8",
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("template", ["Use {} from today.", '{{"k": "{}"}}', "我的钥匙是{}。"])
def test_a_vendors_key_is_masked_wherever_it_stands(key, template):
    assert mask_secrets(template.format(key)) == template.format(MASK)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("My password is {}.", "hunter2"),
        ("my password is {} and I live in Oslo", "swordfish"),
        ("My password is {}.", "Starling"),
        ("My password is {}.", "butterfly"),
        ("The wifi password's {}", "Tr0ub4dor&3"),
        ("The password for the staging database is {}", "pa55word"),
        ("I changed my password to {} today", "n3wsecret"),
        ("My passphrase is {}.", "correct horse battery staple"),
        ("Password: {}", '"two words"'),
        ("PASSWORD={}", "abc"),
        ("DB_PASSWORD = {}", "'s3cret'"),
        ('{{"dbPassword": {}}}', '"s3cret"'),
        ("login ana, password {}", "hunter22"),
        ("Mein Passwort ist {}", "geheim"),
        ("My PIN is {}.", "4821"),
        ("pin {}, cvv is unknown", "4821"),
        ("The CVV: {}", "123"),
        ("My API key is {}", "9f8e7d6c5b4a3210"),
        ("export AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG/bPxRfiCY"),
        ("https://example.org/feed?token={}", "9f8e7d6c5b4a"),
        ("Authorization: Bearer {}", "abcdefghijklmnop"),
        ("Authorization: Basic {}", "YW5hOnNlY3JldA=="),
        ("postgres://ana:{}@db.example.org:5432/shop", "p@ss:word"),
        (
            "Here:\n{}\nThanks",
            f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
        ),
        ("{}\nis it valid?", f"-----BEGIN OPENSSH PRIVATE KEY-----\r\n{BODY}\r\n{BODY}"),
    ],
)
def test_a_labelled_secret_is_masked_and_its_sentence_kept(template, secret):
    assert mask_secrets(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize("separator", ["", " ", "-", ".", "\u00a0", " - ", "–", "\n"])
@pytest.mark.parametrize("groups", ["4111 1111 1111 1111", "3782 822463 10005"])
def test_a_card_number_is_masked_with_any_separator(groups, separator):
    card = groups.replace(" ", separator)
    assert mask_secrets(f"Card {card} 12/29, thanks") == f"Card {MASK} 12/29, thanks"


@pytest.mark.parametrize(
    "text",
    [
        "I forgot my password and the reset mail never came.",
        "My password is too short. The password is stored in a vault. A password is required.",
        "Which password manager is best? My password manager is Bitwarden.",
        "The secret is patience, and the token is expired.",
        "password = input('Password: ')",
        "def login(password: str, token: Token) -> None: ...",
        "password=${DB_PASSWORD} max_tokens=4096",
        "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 fixed it.",
        "Request 550e8400-e29b-41d4-a716-446655440000 at 1700000000000 ms",
        "Order 4111 1111 1111 1112, ISBN 978-0-306-40615-7, call +44 20 7946 0958",
        "The task-oriented-dialogue-system uses sk-learn. See https://example.org:8080/a@b",
        "The ring bearer walked in. Pin 13 is the LED.",
        "Pi is close to 3.4111111111111111.",
    ],
)
def test_ordinary_text_hashes_and_ids_are_left_alone(text):
    assert mask_secrets(text) == text


def phrasings(name):
    lines = (Path(__file__).with_name("phrasings") / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines[1:]]


def test_nearly_every_way_of_typing_a_secret_is_masked():
    turns = phrasings("secrets.txt")
    missed = [
        turn
        for turn in turns
        for secret in re.findall("⟦(.*?)⟧", turn)
        if secret in mask_secrets(re.sub("[⟦⟧]", "", turn))
    ]
    assert len(missed) <= len(turns) // 50, missed


def test_talk_and_code_about_credentials_are_left_whole():
    assert [turn for turn in phrasings("look_alikes.txt") if mask_secrets(turn) != turn] == []


@pytest.mark.parametrize("prefix", ["dckr_pat_", "glsa_", "PMAK-", "sntryu_", "pul-"])
def test_a_key_is_known_by_a_listed_prefix_even_if_cut_short(prefix):
    assert mask_secrets(f"Try {prefix}{BODY[:20]}.") == f"Try {MASK}."


@pytest.mark.parametrize(
    "turn",
    [
        "My password is my daughter's name spelled backwards.",
        "I use my wedding date as my PIN.",
        "My bank PIN is the year I was born.",
        "Our alarm code is my mother's birthday.",
        "I have a dog called Biscuit. That is also my email password.",
        "My mother's maiden name is the same as my street.",
        "Mein Passwort ist der Name meiner Katze.",
    ],
)
async def test_a_credential_told_without_its_value_is_not_learned(turn):
    assert await believed(turn, turn) == []
    assert await judged(turn) == []
    assert "Chat:\n\n" in extraction_prompt([said(turn)], [])[1]


@pytest.mark.parametrize(
    "turn",
    [
        "I use a password manager.",
        "I always pin my dependencies.",
        "I have an Irish passport.",
        "I live in Oslo. My password is hunter2.",
    ],
)
async def test_what_only_comes_near_a_credential_is_still_learned(turn):
    (statement,) = await judged(turn)
    assert "hunter2" not in statement.text + statement.quote


PIECES = [
    *KEYS[:2],
    "password",
    "passphrase",
    "PIN",
    " is ",
    "=",
    ": ",
    " ",
    "4111",
    "1111",
    "x9",
    '"',
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_masking_twice_changes_nothing_more(text):
    assert mask_secrets(mask_secrets(text)) == mask_secrets(text)
