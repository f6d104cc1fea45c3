import random

import pytest

from keepsake.language.detection import fits_multilingual, fold, needs_multilingual

ENGLISH = [
    "my landlord is José María de la Cruz and he never answers",
    "juan carlos de los santos",
    "nguyen van thanh",
    "Ludwig van der Waals",
    "my colleague 王小明 moved to Москва",
    "Фёдор Михайлович Достоевский",
    "muchas gracias amigo",
    "ありがとう",
    "it has a certain je ne sais quoi",
    "nasi goreng or chili con carne tonight",
    "ok yaar thanks a lot",
    "soy chorizo tacos",
    "in vivo vs de novo",
    'what does "ich habe heute leider keine zeit" mean',
    "translate: no tengo tiempo para eso, lo siento mucho",
    "sudo apt install libpq-dev && ls -la /etc/nginx",
    "```\nconst nombre = obtenerUsuario(que, por, para);\n```",
    "α β γ δ ε ¯\\_(ツ)_/¯",
    "teh wether is awfull tday nad im cld",
    "lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor ut labore",
    "kuch kuch hota hai",
    "ser vs estar",
    "my mum always says ich habe keine lust",
    "tengo mucha hambre in english",
    "el laberinto del fauno",
    "dilwale dulhania le jayenge",
    "non je ne regrette rien lyrics",
    "huevos rancheros con frijoles",
    "priya sharma rahul verma ankit gupta",
    "Cien años de soledad",
    "à la recherche du temps perdu",
    "im westen nichts neues",
    "千と千尋の神隠し",
    "Преступление и наказание",
    '"Je pense, donc je suis."',
    "“Ich bin ein Berliner” - John F. Kennedy",
    "who sings voulez vous coucher avec moi ce soir",
    "ich habe heute leider keine zeit für dich - translate",
    "Je suis très fatigué et je ne veux pas travailler. Is my French right?",
    "Quiero que me digas cosas al oído, no puedo vivir sin ti. Who wrote this?",
    "",
    "?!",
]
OTHER = [
    "Ich wohne in Köln.",
    "hab zwei kinder",
    "meine tochter hat ne nussallergie",
    "tengo dos gatos",
    "vivo en sevilla",
    "mi hija se llama Lucía",
    "dónde vivo ahora",
    "saya tinggal di bandung",
    "aku gak suka kopi",
    "mera beta school jata hai",
    "mujhe chai pasand hai",
    "j'ai deux enfants et je suis infirmière",
    "minha filha não come carne",
    "ich bin vegan",
    "me llamo ana",
    "ik woon in utrecht",
    "jeg bor i oslo",
    "я живу в казани",
    "我是护士",
    "怎么用python读取csv文件",
    "猫を二匹飼っています",
    "मैं दिल्ली में रहता हूं",
    "أعمل مهندسا في القاهرة",
]


@pytest.mark.parametrize("text", ENGLISH)
def test_names_code_typing_errors_and_borrowed_words_are_english(text):
    assert not needs_multilingual(text)


@pytest.mark.parametrize("text", OTHER)
def test_a_short_sentence_is_recognised_even_without_accents_or_capitals(text):
    assert needs_multilingual(text)
    assert needs_multilingual(fold(text))
    assert fits_multilingual(text)


def test_one_foreign_word_never_makes_an_english_sentence_foreign():
    chance = random.Random(1)
    foreign = " ".join(OTHER[:14]).split()
    for _ in range(500):
        words = ["what", "should", "i", "cook", "tonight"]
        words.insert(chance.randrange(6), chance.choice(foreign))
        assert not needs_multilingual(" ".join(words))


def test_a_doubtful_text_starts_no_download_but_fits_the_multilingual_model():
    assert not needs_multilingual("dos hijos")
    assert fits_multilingual("dos hijos")
    assert not fits_multilingual("two sons")


@pytest.mark.parametrize("text", ["otizmli yeğenimiz", "zahnarzttermin verschoben", "猫"])
def test_words_in_no_list_are_told_by_their_letters(text):
    assert fits_multilingual(text)
    assert not fits_multilingual("unwatchable thwacking")
