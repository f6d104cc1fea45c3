import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake import read_document
from keepsake.errors import DocumentError

LINES = ["Fruit | Price", "Fruit: Pears | Price: 1,50", "Fruit: Figs | Price: 12,25"]


@pytest.mark.parametrize(
    "text",
    [
        "Fruit;Price\r\nPears;1,50\r\nFigs;12,25\r\n",
        'Fruit, Price\rPears, "1,50"\rFigs, "12,25"',
        "Fruit\tPrice\nPears\t1,50\n\nFigs\t12,25\n",
        "Market, June, week 2\n\nFruit|Price\nPears|1,50\nFigs|12,25\n",
        "\ufeffsep=:\nFruit:Price\nPears:1,50\nFigs:12,25\n",
    ],
)
def test_any_usual_separator_gives_the_same_rows(read, text):
    assert read("a.csv", text)[0][-3:] == LINES


CELLS = st.text('ab1 ,;|\t"é\n', min_size=1, max_size=8).map(lambda text: f"x{text}y")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_every_cell_comes_back_under_its_name(read, rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("A", "B", "C"), *rows])
    assert read("a.csv", file.getvalue())[0][1:] == [
        f"A: {a} | B: {b} | C: {c}" for a, b, c in rows
    ]


@pytest.mark.parametrize("separator", ",\t")
def test_a_stray_quotation_mark_is_text_and_swallows_no_rows(read, separator):
    text = 'Item,Size\n"Big" TV,55"\nRadio,"small\nLamp,4\n"Desk\nset",9\nMat,"2'
    assert read("a.csv", text.replace(",", separator))[0][1:] == [
        'Item: "Big" TV | Size: 55"',
        'Item: Radio | Size: "small',
        "Item: Lamp | Size: 4",
        "Item: Desk\nset | Size: 9",
        'Item: Mat | Size: "2',
    ]


def test_endless_open_quotations_are_refused(read):
    with pytest.raises(DocumentError, match="never closed"):
        read("a.csv", "sep=,\n" + 'a","b\n' * 1_000)


def test_one_column_of_decimal_commas_keeps_its_numbers():
    text = read_document("prices.csv", b"Preis\n1,50\n12,75\n3,00\n")
    assert text.split() == ["Preis", "1,50", "12,75", "3,00"]
