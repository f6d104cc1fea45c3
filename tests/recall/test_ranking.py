from dataclasses import replace
from pathlib import Path

import pytest

from keepsake.documents.chunking import chunk
from keepsake.documents.reading import read_blocks
from keepsake.index.items import Kind
from keepsake.model.records import Category
from tests.support.recall import document, fact, ids, index_of, relevant, search

PAPER = Path(__file__).parents[3] / "shared/data/documents/unstructured--multi-column-2p.pdf"
PEANUTS = fact("The user is allergic to peanuts.")
OTHERS = [
    fact("The user prefers metric units."),
    fact("The user lives in Bergen."),
    fact("The user has a cat called Miso."),
    fact("The user works as a surveyor."),
]
LEASE = document(
    "lease.pdf",
    [
        "Rent is payable monthly in advance, on the first working day, by bank transfer.",
        "Either party may end the tenancy by giving three months' notice in writing.",
        "The landlord maintains the boiler, the roof and the drains at their own cost.",
    ],
)


@pytest.mark.parametrize("shards", [[[PEANUTS]], [[PEANUTS], LEASE], [[PEANUTS, *OTHERS], LEASE]])
def test_only_what_bears_on_the_prompt_is_relevant(shards):
    index = index_of(*shards)
    assert relevant(search(index, "Which snacks should I avoid?")) == [PEANUTS.id]
    for prompt in ("Write a haiku about rain", "What is 12 times 12?", "Thanks!", "Who was Kant?"):
        assert relevant(search(index, prompt)) == []


@pytest.mark.parametrize("vectors", [True, False])
@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Which units do I use?", OTHERS[0].id),
        ("Where do I live?", OTHERS[1].id),
        ("Miso", OTHERS[2].id),
        ("Who maintains the boiler?", "lease.pdf/2"),
        ("How much notice ends my tenancy?", "lease.pdf/1"),
    ],
)
def test_a_direct_question_finds_its_answer(prompt, expected, vectors):
    matches = search(index_of([PEANUTS, *OTHERS], LEASE), prompt, vectors=vectors)
    assert (matches[0].id, matches[0].relevant) == (expected, True)
    assert [match.score for match in matches] == sorted((m.score for m in matches), reverse=True)


def test_a_request_about_a_named_file_finds_it():
    assert relevant(search(index_of(OTHERS, LEASE), "Summarise lease.pdf"))[0].startswith("lease")


@pytest.mark.parametrize("vectors", [True, False])
@pytest.mark.parametrize("query", ["docker", "部署", "什么时候部署？"])
def test_mixed_scripts_are_found_by_either(query, vectors):
    wanted = fact("明天用docker部署新版本")
    index = index_of([wanted, fact("用户喜欢喝绿茶"), fact("用户住在成都"), *OTHERS])
    assert relevant(search(index, query, vectors=vectors)) == [wanted.id]


def test_an_exact_code_beats_its_lookalikes():
    tickets = [fact(f"Ticket OPS-{number} is still open.") for number in range(4410, 4430)]
    assert search(index_of(tickets), "Is OPS-4417 done?")[0].id == tickets[7].id


def test_a_large_document_leaves_room_for_facts():
    foods = ["crisps", "biscuits", "sweets", "pretzels", "doughnuts", "fudge", "toffee", "popcorn"]
    ills = ["tooth decay", "heartburn", "poor sleep", "weight gain"]
    texts = [f"Snacks to avoid: {food} cause {ill}." for food in foods for ill in ills]
    matches = search(index_of([PEANUTS], document("diet", texts)), "Which snacks should I avoid?")
    assert PEANUTS.id in relevant(matches)
    assert sum(match.kind is Kind.PASSAGE for match in matches) == 7


@pytest.mark.parametrize("vectors", [True, False])
def test_near_duplicates_yield_to_the_newest_and_to_other_facts(vectors):
    copies = [replace(fact("The user drinks green tea.", days_ago=9), id=str(n)) for n in range(30)]
    newest = fact("The user is drinking green teas", days_ago=1)
    other = fact("The user buys tea from a shop by the harbour.")
    index = index_of([*copies, newest, other])
    matches = search(index, "Which tea do I drink?", vectors=vectors, limit=3)
    assert ids(matches)[:2] == [newest.id, other.id]
    assert not matches[2].relevant


def test_importance_breaks_a_tie_but_does_not_beat_a_better_match():
    low, high = (
        fact("The user grows basil.", importance=2),
        fact("The user grows mint.", importance=9),
    )
    index = index_of([low, high], vectors=False)
    assert search(index, "grows", vectors=False)[0].id == high.id
    assert search(index, "grows basil", vectors=False)[0].id == low.id


def test_a_fact_filed_as_a_preference_goes_with_a_request_for_advice():
    novels = fact("The user enjoys sea novels.", category=Category.PREFERENCES)
    assert relevant(search(index_of([novels, *OTHERS]), "What should I read?")) == [novels.id]


def test_facts_can_be_asked_for_by_when_they_were_said():
    recent = fact("The user has started fencing.", days_ago=1)
    index = index_of([recent, *(replace(each, at=each.at.replace(year=2025)) for each in OTHERS)])
    best = search(index, "What did I tell you yesterday?")[0]
    assert (best.id, best.relevant) == (recent.id, True)
    assert "said on 12 May" in best.reasons


def test_reasons_quote_the_query():
    best = search(index_of([PEANUTS]), "Do I have a peanut allergy?")[0]
    assert best.reasons == ("similar meaning", "words: peanut, allergy", "topic: health")


@pytest.mark.skipif(not PAPER.exists(), reason="the public documents are not beside the repository")
def test_a_question_about_a_paper_finds_its_passage():
    texts = [passage.text for passage in chunk(list(read_blocks(PAPER.name, PAPER.read_bytes())))]
    index = index_of([PEANUTS], document(PAPER.name, texts))

    best = search(index, "By how much does the dense retriever beat BM25?")[0]
    assert best.relevant
    assert "BM25" in texts[int(best.id.rpartition("/")[2])]
    assert relevant(search(index, "Who wrote the paper?"))
    assert relevant(search(index, "Which snacks should I avoid?")) == [PEANUTS.id]
    assert relevant(search(index, "Write a haiku about rain")) == []


def test_a_fact_on_the_topic_of_a_personal_prompt_needs_no_shared_word():
    diet = fact("The user is vegetarian.")
    index = index_of([diet, *OTHERS])
    for prompt in ("What should I cook tonight?", "What food should I cook for dinner tonight?"):
        assert relevant(search(index, prompt)) == [diet.id]
    assert relevant(search(index, "How do ants find food?")) == []


@pytest.mark.parametrize("prompt", ["Where do I live?", "What's my address?", "Where am I based?"])
def test_a_move_answers_where_the_user_lives(prompt):
    move = fact("The user moved to Oslo in the week of 4 May 2026.")
    wiring = document("wiring.pdf", ["Never touch a live wire.", "Live parts are marked in red."])
    matches = search(index_of([move, PEANUTS], wiring), prompt)
    assert (matches[0].id, matches[0].relevant) == (move.id, True)
    assert move.id not in relevant(search(index_of([move]), "Where do otters live?"))


def test_a_question_about_a_whole_document_gets_its_opening():
    index = index_of(LEASE)
    assert "lease.pdf/0" in relevant(search(index, "What is the document about?"))
    assert relevant(search(index, "Write a shell script that counts the lines in the file")) == []
