import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
