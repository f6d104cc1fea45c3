import pytest

SAVED_PAGE = """<!doctype html><head><title>Ferry | Isles</title><style>p { color: red }</style>
<script>if (a < b) document.write("<p>Script</p>")</script>
<body><nav><a href=/>Home</a></nav><div class="site-menu"><a>Shop</a> <a>Help</a></div>
<!-- <p>Comment</p> --><![if !IE]><h1>Time&shy;table</h1><![endif]>
<p>Boats leave at <b>6</b>:30 &amp;
   9&nbsp;pm.<p hidden>Ignore this.<p>Fare: <del>£8</del> £6<br>Dogs free <img src=a.png alt=Dog>
<ol start=3><li>Queue<ul><li>Early</ul><li><p>Board</ol>
<pre>a  = 1
  b</pre><iframe src=map></iframe>"""


def test_a_saved_page_gives_its_content_and_names_the_rest(read):
    assert read("a.html", SAVED_PAGE) == (
        [
            "Ferry | Isles",
            "Timetable",
            "Boats leave at 6:30 & 9 pm.",
            "Fare: ~~£8~~ £6\nDogs free [Dog]",
            *("3. Queue", "• Early", "4. Board"),
            "a  = 1\n  b",
        ],
        [
            "navigation menus (2)",
            "pieces of hidden text (1)",
            "pictures (1)",
            "embedded objects, sounds and videos (1)",
        ],
    )


def test_a_tables_rows_keep_their_names_across_merged_cells(read):
    table = """<table><caption>Sales</caption>
    <tr><th rowspan=2>Site<th colspan=2>2025<th colspan=2>2026
    <tr><th>Plan<th>Actual<th>Plan<th>Actual
    <tr><td rowspan=2>North<td>1<td>2<td>3<td>4<tr><td>5<td><td><td>8</table>"""
    lines, _ = read("a.html", table)
    assert lines[0] == "Sales"
    assert lines[-1] == "Site: North | 2025 Plan: 5 | 2026 Actual: 8"


def test_tables_that_label_rows_or_lay_out_text_get_no_column_names(read):
    labelled = "<table><tr><th>Name<td>Ines<tr><th>Town<td>Porto</table>"
    layout = f"<table><tr><td><h2>News</h2><td>Left<tr><td>{labelled}<td>Right</table>"
    assert read("a.htm", layout)[0] == ["News", "Left", "Name | Ines", "Town | Porto", "Right"]


@pytest.mark.parametrize("saved_as", ["iso-8859-15", "utf-8", "utf-16"])
def test_a_declared_charset_counts_unless_the_page_was_saved_again_as_unicode(read, saved_as):
    assert read("a.html", "<meta charset=ISO-8859-15>5 €".encode(saved_as))[0] == ["5 €"]


def test_tags_that_are_never_closed_lose_no_text(read):
    page = "<nav><a>Home</a><main>" + "<font><div>word" * 2_000 + "<script>code</script>"
    assert " ".join(read("a.html", page)[0]).split() == ["Home", *["word"] * 2_000]


def test_text_that_an_open_comment_swallows_is_named(read):
    lines, left_out = read("a.html", "<p>Kept<!-- lost" + "<a " * 50_000)
    assert lines == ["Kept"]
    assert left_out == ["text after a tag or comment that is never closed (1)"]


def test_a_formula_keeps_its_exponents_and_fractions(read):
    power = "<msup><mn>10</mn><mrow><mo>-</mo><mn>3</mn></mrow></msup>"
    assert read("a.html", f"<math><mfrac>{power}<mn>2</mn></mfrac></math>")[0] == ["(10^(-3))/2"]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<math><mn>2</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "2 1/2"),
        ("<math><mn>3</mn><msqrt><mn>2</mn></msqrt></math>", "3√(2)"),
        ("<math><mroot><mn>8</mn><mn>3</mn></mroot></math>", "(8)^(1/(3))"),
        ("<svg><text>10</text><text>20</text></svg><button>1</button>2", "10 20 1 2"),
        ("<ol reversed><li>Silver<li>Gold</ol>", "2. Silver\n1. Gold"),
    ],
)
def test_a_number_stays_what_the_page_shows(read, page, text):
    assert "\n".join(read("a.html", page)[0]) == text


@pytest.mark.parametrize("charset", ["utf-16", "unicode_escape", "no-such"])
def test_a_charset_that_the_page_cannot_be_in_is_not_believed(read, charset):
    for padding in ("", " "):
        assert read("a.html", f"<meta charset={charset}>C:\\new{padding}")[0] == ["C:\\new"]
