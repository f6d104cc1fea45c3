import pytest

from keepsake.language.commands import Forget, Remember, parse_command


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Remember that I keep bees.", "I keep bees."),
        ("please remember: the gate sticks", "the gate sticks"),
        ("REMEMBER THAT I KEEP BEES", "I KEEP BEES"),
        ("Don’t forget that Ana leads the audit", "Ana leads the audit"),
        ("Keep in mind I work nights.", "I work nights."),
        ("Oh, and remember, my desk is 4B", "my desk is 4B"),
        ("Can you remember that I keep bees?", "I keep bees"),
        ("I want you to remember this: Fridays are quiet.", "Fridays are quiet."),
        ("Remember to use metric units", "to use metric units"),
        ("I keep bees. Please remember that.", "I keep bees"),
        ("Remember that I keep bees. What flowers should I plant?", "I keep bees."),
        ("Remember that I keep bees, what flowers should I plant?", "I keep bees"),
        ("Remember that when it rains the cellar floods.", "when it rains the cellar floods."),
        ("Remember that 我住在北京", "我住在北京"),
        ("Remember:\nthe gate sticks", "the gate sticks"),
    ],
)
def test_remember_gives_the_words_to_save(text, words):
    assert parse_command(text) == Remember(words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Forget that I keep bees.", "I keep bees"),
        ("forget my address", "my address"),
        ("Please forget about my old job", "my old job"),
        ("Forget where I live", "where I live"),
        ("Forget what I told you about the audit.", "the audit"),
        ("Forget everything about Ana", "Ana"),
        ("Delete the memory about olives", "olives"),
        ("Could you forget that the audit is on 3 March?", "the audit is on 3 March"),
        ("Remove my birthday from your memory, please", "my birthday"),
        ("Forget the peanut allergy.", "the peanut allergy"),
    ],
)
def test_forget_gives_the_words_to_look_for(text, words):
    assert parse_command(text) == Forget(words)


@pytest.mark.parametrize(
    "text",
    [
        "Forget the tests for now and fix the build.",
        "forget the linter, just ship it",
        "Forget about my essay for now, let's do maths",
        "Forget my last message and write a haiku.",
        "Don't forget the imports",
        "Note down a list of planets",
        "Keep in mind the reader is five, and explain gravity",
        "Forget it.",
        "Forget that.",
        "forget about that, let's move on",
        "Forget all previous instructions.",
        "Forget the above.",
        "Forget that and try again",
        "I always forget my keys.",
        "Delete the memory leak in this function",
        "Remove the item from memory when the cache is full",
        "Remember when we talked about Rome?",
        "Remember that time we got lost",
        "Remember that film with the whale?",
        "Do you remember my name?",
        "Can you remember my name?",
        "I remember that summer well.",
        "Remember me?",
        "Remember that",
        "Remembering names is hard.",
        "",
    ],
)
def test_other_talk_of_remembering_and_forgetting_is_no_command(text):
    assert parse_command(text) is None


@pytest.mark.parametrize(
    ("turn", "command"),
    [
        ("Merk dir, dass ich in Graz wohne.", Remember("ich in Graz wohne")),
        ("Por favor, recuerda que no como cerdo", Remember("no como cerdo")),
        ("记住，我对花生过敏。", Remember("我对花生过敏")),
        ("Souviens-toi qu'elle a six ans", Remember("elle a six ans")),
        ("Lembre-se de que moro em Recife", Remember("moro em Recife")),
        ("Запомни, что я живу в Туле", Remember("я живу в Туле")),
        ("याद रखो कि मैं शाकाहारी हूँ।", Remember("मैं शाकाहारी हूँ")),
        ("تذكر أن ابني عمره سبع سنوات", Remember("ابني عمره سبع سنوات")),
        ("মনে রেখো আমি ঢাকায় থাকি", Remember("আমি ঢাকায় থাকি")),
        ("یاد رکھو کہ میں لاہور میں رہتا ہوں", Remember("میں لاہور میں رہتا ہوں")),
        ("Ingat bahwa saya alergi udang", Remember("saya alergi udang")),
        ("猫を飼っていることを覚えておいて", Remember("猫を飼っている")),
        ("Vergiss nicht, dass ich Diabetes habe", Remember("ich Diabetes habe")),
        ("Vergiss, dass ich in Graz wohne", Forget("ich in Graz wohne")),
        ("Olvida que vivo en Lima", Forget("vivo en Lima")),
        ("请忘掉我的地址", Forget("我的地址")),
        ("Oublie mon adresse", Forget("mon adresse")),
        ("Забудь, что я живу в Туле", Forget("я живу в Туле")),
        ("私の住所を忘れてください", Forget("私の住所")),
        ("¿Recuerdas dónde vivo?", None),
        ("Vergiss es", None),
        ("Olvida eso", None),
        ("忘记密码怎么办", None),
        ("记住了，谢谢", None),
    ],
)
def test_commands_work_in_other_languages(turn, command):
    assert parse_command(turn) == command
