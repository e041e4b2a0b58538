"""EPUB books: the chapters in the order of the spine."""

import posixpath
import re
import zipfile
from urllib.parse import unquote

from kg.errors import DocumentError
from research.documents.charsets import clean, decode
from research.documents.html_blocks import html_blocks, parse_html
from research.documents.outline import Outline
from research.documents.packages import attribute, open_package, parse_xml, read_part

# In XHTML any tag may close itself. An HTML parser would let an empty title or script swallow the chapter.
_SELF_CLOSED = re.compile(r"<(?!br\b|hr\b)([a-zA-Z][\w:]*+)((?:\s[^<>]*?)?)/>")


def read_epub(data: bytes) -> Outline:
    with open_package(data) as archive:
        container = parse_xml(read_part(archive, "META-INF/container.xml"))
        place = attribute(container.find(".//{*}rootfile"), "full-path")
        package = parse_xml(read_part(archive, place))
        items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
        names = {
            id: posixpath.normpath(posixpath.join(posixpath.dirname(place), unquote(item.get("href", ""))))
            for id, item in items.items()
        }
        locked = _locked(archive)
        styles = "".join(
            read_part(archive, name).decode(errors="replace") for name in archive.namelist() if name.endswith(".css")
        )
        outline = Outline()
        for id in dict.fromkeys(entry.get("idref") for entry in package.iterfind("{*}spine/{*}itemref")):
            if names.get(id) in locked:
                raise DocumentError("The book is locked by DRM: get a copy without it.")
            if names.get(id) not in archive.NameToInfo or "html" not in items[id].get("media-type", ""):
                outline.remarks.append(f"Its part {names.get(id, id)} is missing or is no text, and was not read.")
            elif "nav" not in items[id].get("properties", "").split():
                page = _SELF_CLOSED.sub(r"<\1\2></\1>", clean(decode(read_part(archive, names[id]))))
                outline.blocks += html_blocks(parse_html(page, styles))

    def stated(name: str) -> list[str]:
        return [text for field in package.iterfind(f"{{*}}metadata//{{*}}{name}") if (text := field.text or "").strip()]

    outline.title = next(iter(stated("title")), None)
    outline.authors = tuple(stated("creator"))
    outline.published = next((day for day in stated("date") if day.strip() > "1"), None)  # Calibre's unknown is 0101.
    outline.work_ids = tuple(name.strip().removeprefix("urn:") for name in stated("identifier"))
    return outline


def _locked(archive: zipfile.ZipFile) -> set[str]:
    if "META-INF/encryption.xml" not in archive.NameToInfo:
        return set()
    listing = parse_xml(read_part(archive, "META-INF/encryption.xml"))
    return {unquote(part.get("URI", "")) for part in listing.iter("{*}CipherReference")}
