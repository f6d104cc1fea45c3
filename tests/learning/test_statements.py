import asyncio
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.learning.statements import asked_statement
from keepsake.model.records import Category
from keepsake.model.scopes import Scope
from tests.support.judging import judged
from tests.support.learning_cases import NOT_THE_USERS_OWN, PASSING, SAID_AT, WITH_SECRETS


async def learned(turn):
    return " ".join(statement.text for statement in (await judged(turn)))


async def only(turn):
    (statement,) = await judged(turn)
    return statement


@pytest.mark.parametrize(
    ("turn", "predicate"),
    [
        ("I'm allergic to peanuts.", "is allergic to peanuts"),
        ("I’ve never been to Peru", "has never been to Peru"),
        ("i dont eat pork", "does not eat pork"),
        ("I can't swim.", "cannot swim"),
        ("I'd rather walk than drive.", "would rather walk than drive"),
        (
            "I usually fly economy and rarely check a bag.",
            "usually flies economy and rarely checks a bag",
        ),
        ("I run, swim and teach yoga.", "runs, swims and teaches yoga"),
        ("I like to bake and sing.", "likes to bake and sing"),
        ("I like music and dance.", "likes music and dance"),
        ("I don't drink or smoke.", "does not drink or smoke"),
        ("I don't drive and prefer trains.", "does not drive and prefers trains"),
        ("I can read Greek but don't speak it.", "can read Greek but does not speak it"),
        ("I studied law and now teach history.", "studied law and now teaches history"),
        ("I walk to work and listen to podcasts.", "walks to work and listens to podcasts"),
        ("I cut my own hair.", "cut their own hair"),
        ("I taught myself Welsh.", "taught themselves Welsh"),
        ("I knit when I'm anxious.", "knits when they are anxious"),
        ("I avoid cars because I'm green.", "avoids cars because the user is green"),
        ("I grew up in the US.", "grew up in the US"),
        ("i grew up in the us", "grew up in the us"),
        ("I collect World War I maps.", "collects World War I maps"),
        ("My wife and I keep bees.", "and their wife keep bees"),
        ("We have two kids.", "has two kids"),
        ("I have two cats: Tom and Kit.", "has two cats: Tom and Kit"),
        ("I translate novels for a living.", "translates novels for a living"),
        ("I want to become a vet.", "wants to become a vet"),
        ("I'm a software tester.", "is a software tester"),
        ("I'm vegan, what should I cook?", "is vegan"),
        ("im vegan what should i cook", "is vegan"),
        ("Suggest a dinner. I'm vegan btw :)", "is vegan"),
        ("What should I cook? I'm vegan.", "is vegan"),
        ("I'm vegan. Translate: I live in Bern.", "is vegan"),
        ("I keep bees. My password is hunter2.", "keeps bees"),
        ("Since I'm vegan, what should I cook?", "is vegan"),
        ("I like museums and live music.", "likes museums and live music"),
        ("I like museums and live near one.", "likes museums and lives near one"),
        ("I like music that is loud.", "likes music that is loud"),
        ("I like tea because it is calming.", "likes tea because it is calming"),
        ("I know Python and Go.", "knows Python and Go"),
        ("I neither drink nor smoke.", "neither drinks nor smokes"),
        ("I work as a tester and file bugs all day.", "works as a tester and files bugs all day"),
        ("I pack light and never overspend.", "packs light and never overspends"),
        ("I already told you I'm vegan!", "is vegan"),
        ("I like it when you give examples.", "likes it when the assistant gives examples"),
        ("I LIVE IN GHENT", "lives IN GHENT"),
        ("Can you suggest a dessert, I'm allergic to nuts", "is allergic to nuts"),
        ("give me a workout plan, i have a bad knee", "has a bad knee"),
        ("I need a cake recipe because I'm a baker.", "is a baker"),
        ("been vegan for 3 years", "has been vegan for 3 years"),
        ("vegetarian here, what's a good protein source", "is a vegetarian"),
        ("I live in Leeds. Sorry, I meant Leicester.", "lives in Leicester"),
        ("I like tea, actually no, I prefer coffee", "prefers coffee"),
        ("I passed my driving test!", "passed their driving test"),
        ("I went to Japan.", "went to Japan"),
        ("I have a milk allergy.", "has a milk allergy"),
    ],
)
async def test_a_statement_is_put_in_the_third_person(turn, predicate):
    assert await learned(turn) == f"The user {predicate}."


@pytest.mark.parametrize(
    ("turn", "text"),
    [
        ("My sister is a nurse.", "The user's sister is a nurse."),
        ("my brother borrows my car", "The user's brother borrows the user's car."),
        ("Loud rooms give me headaches.", "Loud rooms give the user headaches."),
        ("We deploy with Docker.", "The user's team deploys with Docker."),
        ("i live in oslo i work as a vet", "The user lives in oslo. The user works as a vet."),
        ("About me:\r\n- I keep bees\r\n- I hate fog", "The user keeps bees. The user hates fog."),
    ],
)
async def test_each_fact_of_a_turn_is_about_the_right_person(turn, text):
    assert await learned(turn) == text


@pytest.mark.parametrize(
    "turn",
    [
        "Pretend I am a pilot.",
        "If I were vegan…",
        "Translate: I live in Bern.",
        "I need a regex for dates.",
        "I get a KeyError on line 4.",
        "I think that is wrong.",
        "I'm all ears",
        "i live in hope",
        "My boss is killing me.",
        "Here is what my tenant wrote. I have two ferrets.",
        "make it sound less formal",
        *WITH_SECRETS,
    ],
)
async def test_nothing_is_learned_from(turn):
    assert await learned(turn) == ""


@pytest.mark.parametrize(("turns", "share"), [(NOT_THE_USERS_OWN, 0.06), (PASSING, 0.16)])
async def test_little_is_learned_from_play_and_passing_talk(turns, share):
    mistaken = [turn for turn in turns if await learned(turn)]
    assert len(mistaken) <= share * len(turns), mistaken


@pytest.mark.parametrize(
    ("turn", "word"),
    [
        ("I was told I am allergic to penicillin", "penicillin"),
        ("is it ok to take ibuprofen with my sertraline", "sertraline"),
        ("I am a branch manager at Barclays", "Barclays"),
        ("Tom is a secondary school teacher.", "teacher"),
        ("dont drink btw", "drink"),
        ("As a nurse, I need a shift planner.", "nurse"),
        ("As someone with ADHD, how do I stay focused?", "ADHD"),
        ("I'm not a developer so keep it simple", "not a developer"),
        ("I work for the U.S. Navy.", "U.S. Navy"),
        ("hab übrigens seit letztem Jahr Diabetes", "Diabetes"),
        ("我女儿对鸡蛋过敏 早餐吃什么好", "鸡蛋过敏"),
    ],
)
async def test_a_fact_is_learned_however_it_is_typed(turn, word):
    assert word in await learned(turn)


async def test_an_answer_is_quoted_with_its_question():
    (answer,) = await judged("yes, two kids", question="Do you have children?")
    assert answer.text == "Asked “Do you have children?”, the user said: “yes, two kids”"
    assert not answer.pinned


async def test_a_pronoun_is_quoted_with_whom_it_means():
    (fact,) = await judged("hes dyslexic", earlier="spelling games for my son Dre and my wife")
    assert fact.text == "About the user's son Dre: “hes dyslexic”"


@pytest.mark.parametrize(
    ("earlier", "turn", "who"),
    [
        ("ask gustav to review it, then fix the lint", "he works from portugal", "“gustav”"),
        ("my tutor at college is annelise", "she is deaf", "the user's tutor annelise"),
        ("rosalind handed the keys to bartek", "he is allergic to cats", "“bartek”"),
        ("ask Rosalind about the annelise ticket", "she works from portugal", "“Rosalind”"),
        ("我妈下周来，带她去哪玩", "她对海鲜过敏", "“我妈”"),
    ],
)
async def test_a_name_is_found_however_it_is_typed(earlier, turn, who):
    (fact,) = await judged(turn, earlier=earlier)
    assert fact.text == f"About {who}: “{turn}”"


async def test_a_pointer_is_quoted_with_what_it_points_at():
    (fact,) = await judged("i bought it on a five year loan", earlier="tyres for a ducato van")
    assert fact.text.startswith("After “tyres for a ducato van”, ")


async def test_nothing_is_kept_about_somebody_whom_nobody_could_identify():
    assert await judged("he works from portugal") == []


async def test_an_illness_does_not_expire_but_a_pregnancy_does():
    assert (await only("I am sick with lupus")).expires_at is None
    assert (await only("I'm pregnant.")).expires_at > SAID_AT


@pytest.mark.parametrize(
    ("turn", "rule"),
    [
        ("Always answer in French.", "to always answer in French"),
        ("From now on, keep your answers short.", "to keep its answers short"),
        ("Please never use emojis", "never to use emojis"),
        ("Don't apologise to me in future.", "not to apologise to the user"),
        ("I want you to always cite sources.", "to always cite sources"),
        ("When you write code, add type hints.", "to add type hints when it writes code"),
        ("when I ask for recipes, use grams", "to use grams when the user asks for recipes"),
        ("Remember to use metric units.", "to use metric units"),
    ],
)
async def test_a_standing_instruction_is_a_pattern(turn, rule):
    statement = await only(turn)
    assert statement.text == f"The user wants the assistant {rule}."
    assert statement.category is Category.PATTERNS


@pytest.mark.parametrize(
    ("turn", "category", "scope", "pinned"),
    [
        ("I keep bees.", Category.FACT, Scope.PERSONAL, False),
        ("I prefer aisle seats.", Category.PREFERENCES, Scope.PERSONAL, False),
        ("Our backend is written in Go.", Category.PROJECT, Scope.PROJECT, False),
        ("The project uses Postgres 16.", Category.PROJECT, Scope.PROJECT, False),
        ("I'm building a budgeting app.", Category.PROJECT, Scope.PROJECT, False),
        ("No, I live in Ghent.", Category.CORRECTIONS, Scope.PERSONAL, False),
        ("That's wrong. I live in Ghent.", Category.CORRECTIONS, Scope.PERSONAL, False),
        ("Actually, our backend is written in Rust.", Category.CORRECTIONS, Scope.PROJECT, False),
        ("I'm in Lisbon this week.", Category.SESSION, Scope.PERSONAL, False),
        ("My name is Ana.", Category.FACT, Scope.PERSONAL, True),
        ("My time zone is CET.", Category.FACT, Scope.PERSONAL, True),
        ("My native language is Dutch.", Category.FACT, Scope.PERSONAL, True),
        ("I prefer short answers.", Category.PREFERENCES, Scope.PERSONAL, True),
        ("Call me Sam.", Category.PATTERNS, Scope.PERSONAL, True),
        ("My dog's name is Rex.", Category.FACT, Scope.PERSONAL, False),
    ],
)
async def test_a_statement_is_classified(turn, category, scope, pinned):
    statement = await only(turn)
    assert (statement.category, statement.scope, statement.pinned) == (category, scope, pinned)


async def test_a_statement_keeps_its_words_and_time_and_an_allergy_outranks_a_taste():
    allergy, taste = await judged("Hello! I'm allergic to wasps. I like plums.")
    assert (allergy.quote, allergy.said_at) == ("I'm allergic to wasps", SAID_AT)
    assert allergy.importance > taste.importance


@pytest.mark.parametrize(
    ("turn", "text", "expires"),
    [
        ("I ran a marathon last week", "ran a marathon in the week of 13 June 2022", None),
        ("I ran a marathon yesterday.", "ran a marathon on 19 June 2022", None),
        ("I ran a marathon on Saturday.", "ran a marathon on 18 June 2022", None),
        ("I ran a marathon three days ago.", "ran a marathon on 17 June 2022", None),
        ("I got married last December.", "got married in December 2021", None),
        ("I started a new job today.", "started a new job on 20 June 2022", None),
        ("I have lived here since last year.", "has lived here since 2021", None),
        ("I haven't flown in two years.", "has not flown in two years", None),
        ("I swim on Mondays.", "swims on Mondays", None),
        ("I'm in Lisbon until Friday.", "is in Lisbon until 24 June 2022", (6, 25)),
        ("I'm on leave until 3 July.", "is on leave until 3 July", (7, 4)),
        ("I'm in Rome for the next two weeks.", "is in Rome until 4 July 2022", (7, 5)),
        ("I have an exam next month.", "has an exam in July 2022", (8, 1)),
        ("I'm on leave till Monday.", "is on leave till 27 June 2022", (6, 28)),
        ("I went camping last summer.", "went camping in the summer of 2021", None),
        ("I went to Peru last winter.", "went to Peru in the winter of 2021/22", None),
        ("I'm moving to Denver in October.", "is moving to Denver in October", (11, 1)),
        ("I'm in Tokyo for 5 days.", "is in Tokyo for 5 days", (6, 26)),
    ],
)
async def test_relative_dates_are_resolved_and_temporary_facts_expire(turn, text, expires):
    statement = await only(turn)
    assert statement.text.endswith(f" {text}.")
    assert statement.expires_at == (expires and datetime(2022, *expires, tzinfo=UTC))


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("I need a regex for dates", "The user needs a regex for dates."),
        ("my password is hunter2!", "The user's password is hunter2!"),
        ("Friday releases are not allowed.", "Friday releases are not allowed."),
        ("release notes are due on Friday", "Release notes are due on Friday."),
        ("I keep bees. I sell my honey.", "The user keeps bees. The user sells their honey."),
        ("ich wohne in Bern", "Ich wohne in Bern."),
        ("me gusta el té", "Me gusta el té."),
        ("我住在北京。", "我住在北京。"),
        ("iPhones are banned", "iPhones are banned."),
    ],
)
async def test_what_the_user_asks_to_remember_is_always_kept(words, text):
    assert asked_statement(words, SAID_AT).text == text
    assert (await only(f"Remember that {words}")).text == text


async def test_only_the_typed_opening_of_a_huge_paste_is_read():
    assert (
        await learned("I keep bees.\n" + "I live in Bern. " * 130_000)
    ) == "The user keeps bees."
    assert (await learned("I live in Bern. " * 130_000)) == ""


WORDS = (
    "I my we you and , . ? ' \" not am to last week until 31 February always Remember that İ ſ : \n"
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split(" ")), min_size=1).map(" ".join) | st.text(min_size=1))
def test_any_text_gives_whole_statements(text):
    for statement in [*asyncio.run(judged(text)), asked_statement(text, SAID_AT)]:
        assert statement.text
        assert statement.scope is not Scope.GLOBAL
        assert 1 <= statement.importance <= 10


@pytest.mark.parametrize(
    ("turn", "scope"),
    [
        ("Never commit directly to main", Scope.PROJECT),
        ("Always run the tests before pushing", Scope.PROJECT),
        ("Never deploy on Fridays", Scope.PROJECT),
        ("Never commit to main in any of my projects", Scope.PERSONAL),
        ("Never suggest a main course with nuts", Scope.PERSONAL),
        ("Always explain git commands", Scope.PERSONAL),
    ],
)
async def test_a_rule_of_workflow_is_bound_to_its_project(turn, scope):
    assert [statement.scope for statement in (await judged(turn))] == [scope]
