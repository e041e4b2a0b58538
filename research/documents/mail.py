"""E-mail, as one message or as a mailbox. Only what each sender wrote is read, under the date it was sent."""

import re
from collections.abc import Iterator
from dataclasses import replace
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from email.utils import getaddresses
from itertools import takewhile
from typing import IO, cast
from urllib.parse import quote

from kg.errors import DocumentError
from kg.records import Document
from research.documents import limits
from research.documents.charsets import clean, decode
from research.documents.files import named_failure
from research.documents.html_blocks import html_blocks, parse_html
from research.documents.metadata import build_document, find_dates, input_hash
from research.documents.outline import Outline, TextBlock
from research.documents.plain import read_plain

_SEPARATOR = re.compile(rb"From \S+ [^\n]*\d\d:\d\d")
_FROM = r"\*?(?:From|Von|De|Da|Van|보낸 ?사람|发件人|差出人)\*? ?[:：]"
_SENT = (
    r"\*?(?:Sent|Date|Gesendet|Datum|Envoyé|Enviado(?: el)?|Fecha|Inviato|Data|Verzonden"
    r"|보낸 날짜|发送时间|送信日時)\*? ?[:：]"
)
_SUBJECT = r"\*?(?:Subject|Betreff|Objet|Asunto|Oggetto|Assunto|Onderwerp|제목|主题|件名)\*? ?[:：]"
_EARLIER = re.compile(
    rf"^(?:[-_]{{3,}}[^\n]{{0,50}}\n+)?{_FROM}(?=.{{0,1000}}?\s{_SUBJECT})(?=.{{0,600}}?\s{_SENT}(?P<sent>[^\n]{{0,80}}))"
    r"|^-{2,} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine|Mensaje original) ?-{2,}",
    re.MULTILINE | re.DOTALL,
)
"""The header with which a program starts an earlier message that it does not mark line by line."""
_ATTRIBUTION = re.compile(
    r"^(?=.*+(?:\n.*+)??\n+>)"
    r"(?:(?:On|Am|Le|El|Il|Op|Em) [^\n]{0,200}\d[^\n]{0,200}\n?)?(?:[^\n]{0,200}(?:\b(?:wrote|writes|schrieb|écrit"
    r"|escribió|scritto|schreef|escreveu)\b|@|<\S+ at \S+>)[^\n]{0,100}):[ \t]*\n+(?=>)",
    re.MULTILINE,
)
_QUOTED = re.compile(r"^[ \t]*>.*\n?", re.MULTILINE)
_FORWARD = re.compile(r"\s*(?:\[[^\]]*\] *)?(?:Fwd?|WG|TR|RV|Enc) ?:", re.IGNORECASE)
_SIGNATURE = re.compile(r"^(?:-- |-+ next part -+)$", re.MULTILINE)
_QUOTES = (
    "//blockquote[@type='cite'] | //blockquote[contains(@class, 'gmail_quote')]"
    " | //*[contains(@class, 'gmail_attr') or contains(@class, 'yahoo_quoted') or contains(@class, 'moz-cite-prefix')]"
)


def read_eml(data: bytes) -> Outline:
    data = re.sub(rb"\r\n?", b"\n", data)
    if b"quoted-printable" in data.lower():  # Gateways pad lines, which the decoder does not allow for.
        data = re.sub(rb"(?i)(quoted-printable|=)[ \t]++\n", rb"\1\n", data)
    message = message_from_bytes(data, policy=policy.default)
    if not any(name in message for name in ("from", "date", "subject", "to")):
        raise DocumentError("It has no e-mail headers: save the message again from your mail program.")
    if "encrypted" in message.get_content_type() or "pkcs7-mime" in message.get_content_type():
        raise DocumentError("The message is encrypted: save it decrypted.")
    subject = str(message.get("subject", ""))
    outline = Outline(title=subject, authors=tuple(_senders(message)))
    if "date" in message:
        sent = message["date"].datetime
        raw = next(value for name, value in message.raw_items() if name.lower() == "date")
        outline.published = sent.isoformat() if sent else str(raw)
    if body := message.get_body(("html", "plain")):
        is_forward = bool(_FORWARD.match(subject))
        content = cast(bytes, body.get_payload(decode=True))
        text = clean(decode(content, body.get_content_charset()))
        if body.get_content_subtype() == "html":
            own, earlier = _html_parts(text, is_forward=is_forward)
        else:
            own, earlier = _plain_parts(_unflowed(text, body), is_forward=is_forward)
        outline.blocks = own + (_forwarded(earlier, outline) if is_forward and earlier else [])
    outline.blocks = outline.blocks or [TextBlock("boilerplate", subject or "No text")]
    for part in message.walk():
        is_listed = part.get_content_maintype() != "image" and "signature" not in part.get_content_type()
        if is_listed and (name := part.get_filename() or (part.get_content_type() == "message/rfc822" and "message")):
            outline.remarks.append(f"The attached {clean(str(name))[:100]} was not read: save it and add it.")
    return outline


def read_mbox(stream: IO[bytes], uri: str, most_bytes: int) -> Iterator[tuple[int, Document | DocumentError]]:
    """Each message with its line number. `most_bytes` bounds what a compressed stream may unpack to."""
    for line, data in _messages(stream, most_bytes):
        try:
            limits.check_size(len(data), limits.TEXT_BYTES, "The message")
            stated = re.search(rb"(?im)^Message-ID:\s*<?([^\s<>]{1,300})", re.split(rb"\n\r?\n", data, maxsplit=1)[0])
            with named_failure("e-mail"):
                document = build_document(read_eml(data), f"{uri}#{quote(stated[1]) if stated else input_hash(data)}")
            yield line, replace(document, input_hash=input_hash(data))
        except DocumentError as error:
            yield line, error


def _messages(stream: IO[bytes], most_bytes: int) -> Iterator[tuple[int, bytes]]:
    """The messages of a mailbox, each with its line number. The `mailbox` module cannot stream a compressed file."""
    message = bytearray()
    start = number = size = 0
    while line := stream.readline(limits.TEXT_BYTES):
        limits.check_size(size := size + len(line), most_bytes, "Unpacked, the file")
        number += 1
        if _SEPARATOR.match(line):
            if message.strip():
                yield start, bytes(message.rstrip())
            start, message = number, bytearray()
        elif len(message) <= 2 * limits.TEXT_BYTES:
            message += line[1:] if line.startswith(b">") and line.lstrip(b">").startswith(b"From ") else line
    if message.strip():
        yield start or 1, bytes(message.rstrip())
    elif start <= 1:
        raise DocumentError("There is no message in it, or its lines do not end as mail's do: export it again.")


def _senders(message: EmailMessage) -> list[str]:
    """The senders' names, from the raw header, since the strict parser raises on odd addresses."""
    raw = next((str(value) for name, value in message.raw_items() if name.lower() == "from"), "")
    archived = re.fullmatch(r"\S+(?: at |@)\S+ \((.+)\)", raw.strip())  # As list archives write it.
    people = [(archived[1], "")] if archived else getaddresses([raw])
    return [
        str(policy.default.header_factory("subject", " ".join((name or address).split()))) for name, address in people
    ]


def _unflowed(text: str, body: MIMEPart) -> str:
    """Flowed text with its wrapped lines, which end with a space, joined."""
    if str(body.get_param("format", "")).lower() != "flowed":
        return text
    joint = "" if str(body.get_param("delsp", "")).lower() == "yes" else " "
    return re.sub(r"(?m)^(?!>|-- $)(.*) \n(?![>\n])", rf"\1{joint}", text)


def _plain_parts(text: str, *, is_forward: bool) -> tuple[list[TextBlock], list[TextBlock]]:
    """The sender's own text, and the earlier message below it. Answers between quoted lines are the sender's."""
    if is_forward and not _EARLIER.search(text):
        text = re.sub(r"(?m)^> ?", "", text)
    start = match.start() if (match := _EARLIER.search(text)) else len(text)
    own, earlier = (_QUOTED.sub("\n", _ATTRIBUTION.sub("", part)) for part in (text[:start], text[start:]))
    return read_plain(_SIGNATURE.split(own)[0], headed=False).blocks, read_plain(earlier, headed=False).blocks


def _html_parts(text: str, *, is_forward: bool) -> tuple[list[TextBlock], list[TextBlock]]:
    tree = parse_html(text)
    for quoted in [] if is_forward else tree.xpath(_QUOTES):
        quoted.drop_tree()
    blocks = html_blocks(tree)
    for n, block in enumerate(blocks):
        if re.search(rf"{_FROM}|^--", block.text):
            text = re.sub(rf" (?={_FROM})", "\n", "\n".join(one.text for one in blocks[n : n + 8]), count=1)
            if (match := _EARLIER.search(text)) and match.start() < len(block.text):
                own = [TextBlock(block.kind, block.text[: match.start()].strip())] * bool(match.start())
                return blocks[:n] + own, [replace(block, text=block.text[match.start() :]), *blocks[n + 1 :]]
    return blocks, []


def _forwarded(blocks: list[TextBlock], outline: Outline) -> list[TextBlock]:
    """A forwarded message as a section with the date of its own header, down to any message that it quotes."""
    ends = next((n for n, block in enumerate(blocks[:10]) if re.search(_SUBJECT, block.text)), 0) + 1
    while ends < len(blocks) and re.match(rf"{_SENT}|(?:To|Cc|An|À|Para|Reply-To) ?:", blocks[ends].text):
        ends += 1
    header = "\n".join(block.text for block in blocks[:ends])
    sent = re.search(rf"{_SENT}(.{{0,80}})", header)
    day = next((when for when, _, _ in find_dates(sent[1])), None) if sent else None
    if day is None:
        outline.remarks.append("A forwarded message with no clear date was not read: add the original.")
        return []
    body = takewhile(lambda block: not re.match(rf"{_FROM}|[-_]{{3}}", block.text), blocks[ends:])
    return [TextBlock("heading", "Forwarded message", 1, date=day), *body]
