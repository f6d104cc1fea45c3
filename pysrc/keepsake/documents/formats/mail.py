"""Email and web archives: who wrote to whom, the text once, and then each attachment."""

import re
from collections.abc import Callable, Iterator
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from itertools import count
from typing import TypeAlias

from keepsake.documents import limits, refusals
from keepsake.documents.blocks import Block, Location, Omission, Piece, as_part
from keepsake.documents.decoding import decode_text
from keepsake.documents.formats.web_pages import read_web_page
from keepsake.documents.text import plain_blocks
from keepsake.errors import DocumentError

AttachmentReader: TypeAlias = Callable[[str, bytes], Iterator[Piece]]

_HEADERS = ("Subject", "From", "To", "Cc", "Date")
_CONTAINERS = re.compile(rb"content-type:\s*+(?:multipart|message)/", re.IGNORECASE)
_MAILBOX_SEPARATOR = re.compile(rb"^From \S++ .*+\n(?=[\w-]++:)", re.MULTILINE)
_MARKUP = re.compile(rb"<(?:style|script|title)\b[^<]*+|<[^<>]*+>|&nbsp;", re.IGNORECASE)
_ENCODED_LINE_BYTES = 64
_MAX_HEADER_CHARACTERS = 16 * 1024
# Each may unpack to as much as a whole file.
_MAX_ATTACHMENTS = 20
_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_UNREAD = "attachments that could not be read"


class _LenientHeaders(Compat32):
    """The old policy, with long headers cut: the newer one fails on malformed headers."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:_MAX_HEADER_CHARACTERS]

    def header_fetch_parse(self, name: str, value: str) -> str:
        """Some senders put accented letters into a header without encoding them."""
        return _decoded(value.encode(errors="surrogateescape"))


def read_mailbox(data: bytes, read_attachment: AttachmentReader) -> Iterator[Piece]:
    limits.check_count(data.count(b"\nFrom "), limits.MAX_PARTS, "messages")
    messages = [message for message in _MAILBOX_SEPARATOR.split(data) if message.strip()]
    numbers = count(1)
    for index, message in enumerate(messages):
        yield from as_part(read_mail(message, read_attachment, numbers), index, len(messages))


def read_mail(
    data: bytes, read_attachment: AttachmentReader, numbers: Iterator[int] | None = None
) -> Iterator[Piece]:
    """`numbers` counts the attachments of the whole file."""
    if data.startswith(_BYTE_ORDER_MARKS) or b"\0" in data[:4]:
        data = decode_text(data).encode(errors="replace")
    containers = len(_CONTAINERS.findall(data))
    limits.check_count(containers, limits.MAX_XML_DEPTH, "nested messages")
    limits.check_count(data.count(b"\n--"), limits.MAX_PARTS, "parts")
    # The parser tests each line against the boundary of each container that is open.
    lines = max(data.count(b"\n"), data.count(b"\r"))
    allowed = limits.MAX_BLOCKS + len(data) // _ENCODED_LINE_BYTES
    limits.check_count(lines, allowed // max(1, containers // 16), "lines")
    try:
        yield from _read(
            message_from_bytes(data.lstrip(), policy=_LenientHeaders()),
            read_attachment,
            numbers or count(1),
        )
    except (ValueError, TypeError):
        # The parser raises these for parameters that it cannot piece together.
        raise refusals.damaged() from None


def _read(
    message: Message, read_attachment: AttachmentReader, numbers: Iterator[int]
) -> Iterator[Piece]:
    parts = list(_parts(message, is_message=True))
    for index, part in enumerate(parts):
        if isinstance(part, Block):
            yield part
        elif not (name := _attachment_name(part)):
            yield from as_part(_body(part), index, len(parts))
        elif next(numbers) > _MAX_ATTACHMENTS:
            yield Omission(f"attachments after the first {_MAX_ATTACHMENTS}", name)
        else:
            try:
                yield from as_part(read_attachment(name, _content(part)), index, len(parts), name)
            except DocumentError:
                yield Omission(_UNREAD, name)


def _parts(part: Message, *, is_message: bool = False) -> Iterator[Block | Message]:
    """Each message's header lines, and the parts that have content of their own."""
    if is_message:
        lines = (f"{name}: {text}" for name in _HEADERS if (text := _header(part.get(name, ""))))
        yield Block("\n".join(lines), 0, Location())
    children = part.get_payload() if part.is_multipart() else None
    if not isinstance(children, list):
        yield part
        return
    inner = [child for child in children if isinstance(child, Message)]
    match part.get_content_subtype():
        case "alternative":
            # The richest comes last. A plain one may only say "View this in a browser".
            versions = [child for child in inner if child.is_multipart() or _is_text(child)]
            filled = [child for child in versions if not _is_blank(child)]
            inner = filled[-1:] + [child for child in inner if child not in versions]
        case "related":
            inner = [child for child in inner if not _is_resource(child)]
    for child in inner:
        yield from _parts(child, is_message=part.get_content_maintype() == "message")


def _is_text(part: Message) -> bool:
    return part.get_content_type() in ("text/plain", "text/html")


def _is_blank(part: Message) -> bool:
    return _is_text(part) and not _MARKUP.sub(b"", _content(part)).strip()


def _is_resource(part: Message) -> bool:
    """A picture or style sheet that the page beside it shows. That page names what it lacks."""
    is_cited = "Content-ID" in part or "Content-Location" in part
    is_attached = part.get_content_disposition() == "attachment"
    return is_cited and not (is_attached or part.is_multipart() or _is_text(part))


def _attachment_name(part: Message) -> str:
    """A part's file name, or nothing for the message's own text."""
    if name := _header(part.get_filename("")):
        return name
    if _is_text(part) or part.get_content_maintype() == "multipart":
        return ""
    return f"attachment.{part.get_content_subtype()}"


def _body(part: Message) -> Iterator[Piece]:
    content, charset = _content(part), part.get_content_charset("")
    if part.get_content_type() == "text/html":
        return read_web_page(content, charset)
    text = decode_text(content, charset)
    if str(part.get_param("format")).lower() == "flowed":
        kept = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?<!\n--) \r?\n(?![>\r\n])", kept, text)
    return plain_blocks(text)


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _header(value: str) -> str:
    try:
        words = decode_header(" ".join(value.split()))
    except MessageError:
        words = [(value, None)]
    return " ".join("".join(_word(text, charset) for text, charset in words).split())


def _word(text: str | bytes, charset: str | None) -> str:
    if isinstance(text, str):
        return text
    # This is how `decode_header` hands back what stood between the encoded words.
    return _decoded(text, charset) if charset else text.decode("raw-unicode-escape", "replace")


def _decoded(data: bytes, charset: str = "") -> str:
    """Decode a header. A doubtful encoding costs its letters, not the whole message."""
    try:
        return decode_text(data, charset)
    except DocumentError:
        return data.decode(errors="replace")
