from datetime import UTC, datetime, timedelta

import pytest

from keepsake.learning.conventions.confidence import HALF_LIFE, ConventionStatus, confidence, status
from keepsake.learning.conventions.corrections import corrections_in
from keepsake.learning.conventions.edits import opinions_of_edit
from keepsake.model.levels import Level
from keepsake.model.records import Convention, Cue, Origin, Signal, Source
from keepsake.model.scopes import Place

NOW = datetime(2026, 5, 4, tzinfo=UTC)
SHORT, NO_BULLETS = "Keep answers short.", "Do not use bullet points."
SINGLE = "Use single quotes in code."


def wishes(opinions):
    return [("" if each.accepted else "Not: ") + each.text for each in opinions]


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ("No, use single quotes", [SINGLE]),
        ("NO. SINGLE QUOTES!", [SINGLE]),
        ("Don’t use double quotes", [SINGLE]),
        ("Could you please use single quotes instead of double?", [SINGLE]),
        ("No, use single quotes, and add a test for the parser", [SINGLE]),
        ("Shorter, and no bullet points", [SHORT, NO_BULLETS]),
        ("That's way too verbose.", [SHORT]),
        ("Rewrite it without bullet points", [NO_BULLETS]),
        ("No, bullet points", ["Use bullet points."]),
        ("Please don't use emojis or headings", ["Do not use emoji.", "Do not use headings."]),
        ("Use tabs, not spaces", ["Indent with tabs."]),
        ("Less formal please", ["Write in a casual tone."]),
        ("pls skip the intro next time", ["Do not include a preamble."]),
        ("ugh stop with the emojis", ["Do not use emoji."]),
        ("way too wordy, just give me the code", [SHORT]),
        ("Don't end with a question", ["Do not ask follow-up questions."]),
        ("No, I prefer British spelling", ["Use British spelling."]),
        ("Don't use camelCase", ["Not: Name things in camelCase."]),
        ("No, use const instead of let", ["Use “const” instead of “let”."]),
        ('Stop saying "delve"', ["Do not use “delve”."]),
        ("Stop repeating my question", ["Avoid repeating the user's question."]),
    ],
)
def test_a_correction_of_style_is_understood(turn, expected):
    assert wishes(corrections_in(turn)) == expected


@pytest.mark.parametrize(
    "turn",
    [
        "Write a poem with no bullet points",
        "Write a script. Use single quotes.",
        "Shorter, just this once",
        "Tables",
        "It is long",
        "Give me details on Paris",
        "I prefer metric units.",
        "Always use tabs.",
        "No, I live in Ghent",
        "No, use butter instead of oil",
        "Translate: no emojis",
        "> No, use single quotes\nWhat did she mean?",
        "shorter, " * 5000,
    ],
    ids=lambda turn: turn[:40],
)
def test_a_task_a_fact_or_a_stated_rule_is_no_correction(turn):
    assert corrections_in(turn) == []


@pytest.mark.parametrize(
    ("original", "edited", "expected"),
    [
        ('```js\nlog("a", "b")\n```', "```js\r\nlog('a', 'b')\r\n```", [SINGLE]),
        ("```\nif a:\n    b()\n```", "```\nif a:\n\tb()\n```", ["Indent with tabs."]),
        ("```\nlet a = 1;\n```", "```\nlet a = 1\n```", ["Do not use semicolons."]),
        ("Call `loadUser`.", "Call `load_user`.", ["Name things in snake_case."]),
        ("Pack:\n- boots\n- a map", "Pack boots and a map.", [NO_BULLETS]),
        ("All done 🎉", "All done", ["Do not use emoji."]),
        ("My favorite color.", "My favourite colour.", ["Use British spelling."]),
        ("Yes.\n" + "".join(f"- reason {n} is this\n" for n in range(20)), "Yes.", [SHORT]),
        ("It's on Monday.", "It's on Tuesday, isn't it!", []),
    ],
)
def test_an_edit_shows_only_what_changed_in_style(original, edited, expected):
    assert wishes(opinions_of_edit(original, edited)) == expected


def convention(*verdicts, cue=Cue.CORRECTION):
    signals = tuple(Signal(NOW, each, cue, Source(Origin.CHAT)) for each in verdicts)
    return Convention(
        id="c", text=SHORT, topic="length", level=Level.PRIVATE, place=Place("o"), signals=signals
    )


def test_the_latest_correction_outweighs_any_number_before_it():
    assert status(convention(*[True] * 20, False), NOW) is ConventionStatus.REJECTED
    assert status(convention(*[False] * 20, True), NOW) is ConventionStatus.ACTIVE


def test_confidence_grows_with_repeats_and_an_edit_counts_for_less():
    hinted, once, twice = convention(True, cue=Cue.EDIT), convention(True), convention(True, True)
    assert 0.5 < confidence(hinted, NOW) < confidence(once, NOW) < confidence(twice, NOW) < 1


def test_confidence_fades_with_time():
    assert confidence(convention(True), NOW + HALF_LIFE) == pytest.approx(0.65)
    assert status(convention(True), NOW + timedelta(days=730)) is ConventionStatus.FADED
