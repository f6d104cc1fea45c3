from keepsake.documents.reading import read_blocks
from tests.support.documents import make_docx, make_mail, make_pdf, make_zip

HEAD = "Subject: Grüße\nFrom: Zoë <zoe@example.com>"


def test_the_text_comes_once_and_attachments_are_read_or_named(read):
    attachments = {
        "Verträge.pdf": make_pdf(["Rent is due."]),
        "photos.zip": make_zip({"a.txt": "Unread"}),
        "earlier.eml": make_mail("See the plan.", attachments={"plan.docx": make_docx(["Dig."])}),
    }
    mail = make_mail("View this in a browser.", "<p>It costs 5 €.</p>", attachments)
    assert read("a.eml", mail) == (
        [HEAD, "It costs 5 €.", "Rent is due.", HEAD, "See the plan.", "Dig."],
        ["attachments that could not be read: photos.zip"],
    )
    locations = [str(block.location) for block in read_blocks("a.eml", mail)]
    assert (locations[2], locations[-1]) == ("Verträge.pdf › page 1", "earlier.eml › plan.docx")


def test_odd_charsets_and_soft_line_breaks_are_decoded(read):
    mail = (
        "Subject: Re: =?koi8-r?B?8NLJ18XU?= café\r\nMessage-ID: <1>\r\n".encode()
        + b'Content-Type: multipart/mixed; boundary="b"\r\n\r\n'
        + b"--b\r\nContent-Type: text/plain; charset=iso-2022-jp\r\n\r\n"
        + "会議は火曜日".encode("iso-2022-jp")
        + b"\r\n--b\r\nContent-Type: text/plain; charset=us-ascii; format=flowed; delsp=yes\r\n\r\n"
        + "It’s an unfor \r\ngettable café.".encode("cp1252")
        + b"\r\n--b\r\nContent-Type: text/plain; charset=no-such\r\n\r\nZo\xc3\xab\r\n--b--"
    )
    expected = ["Subject: Re: Привет café", "会議は火曜日", "It’s an unforgettable café.", "Zoë"]
    assert read("a.eml", mail) == read("no extension", mail) == (expected, [])


def test_plain_text_stands_in_for_an_empty_page(read):
    assert read("a.eml", make_mail("Come at six.", "<p> </p>"))[0] == [HEAD, "Come at six."]


def test_a_mailbox_gives_each_message(read):
    box = b"".join(b"From zoe Mon May 4 2026\n" + make_mail(f"{text}\n") for text in ("É", "Two"))
    assert read("inbox.mbox", box)[0] == [HEAD, "É", HEAD, "Two"]


def test_attachments_within_attachments_have_an_end(read):
    mail = make_mail("Core")
    for _ in range(5):
        mail = make_mail("Wrapper", attachments={"inner.eml": mail})
    assert read("a.eml", mail)[1] == ["attachments that could not be read: inner.eml"]


def test_the_plain_text_is_read_when_the_rich_version_has_no_words(read):
    mail = make_mail("The room is 4411.", "<style>p { color: red }</style>&nbsp;<img src=a.png>")
    assert read("a.eml", mail)[0] == [HEAD, "The room is 4411."]
