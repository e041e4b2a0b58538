"""ZIP packages and XML, opened within the limits."""

import io
import zipfile
from collections.abc import Iterator

from lxml import etree

from kg.errors import DocumentError
from research.documents import limits

_PICTURES = tuple(
    ".png .jpg .jpeg .gif .bmp .webp .tif .tiff .emf .wmf .mp4 .mov .wmv .mp3 .m4a .wav .ttf .otf".split()
)


def open_package(data: bytes, most_markup: int | None = None) -> zipfile.ZipFile:
    """Open a ZIP file, unless the sizes that it declares are over the limits. `zipfile` holds each part to those."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = archive.infolist()
    if len(parts) > limits.PARTS:
        raise DocumentError(f"It has {len(parts):,} parts, over the limit of {limits.PARTS:,}: split it.")
    if any(part.flag_bits & 1 for part in parts):
        raise DocumentError("It has a password: save a copy without one.")
    markup = sum(part.file_size for part in parts if not part.filename.lower().endswith(_PICTURES))
    limits.check_size(markup, most_markup or limits.XML_BYTES, "Unpacked, the file")
    limits.check_size(sum(part.file_size for part in parts), 2 * limits.FILE_BYTES, "Unpacked, the file")
    return archive


def package_format(data: bytes) -> str:
    """The key in FORMATS for a ZIP file, whatever its name says."""
    names = set(zipfile.ZipFile(io.BytesIO(data)).namelist())
    folders = {name.partition("/")[0] for name in names}
    if "META-INF/container.xml" in names:
        return "epub"
    if "content.xml" in names:
        return "opendocument"
    for folder, form in (("word", "docx"), ("ppt", "pptx"), ("xl", "xlsx")):
        if folder in folders:
            return form
    raise DocumentError("It is a ZIP archive, not a document: unpack it and add the folder.")


def read_part(archive: zipfile.ZipFile, name: str) -> bytes:
    """A part that will be parsed, which is held to the limit even if it is named like a picture."""
    limits.check_size(archive.getinfo(name).file_size, limits.XML_BYTES, "Unpacked, the file")
    return archive.read(name)


def parse_xml(data: bytes) -> etree._Element:
    """Parse XML without expanding any entity or opening any other file."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(data, parser)


def streamed(archive: zipfile.ZipFile, part: str, *names: str) -> Iterator[etree._Element]:
    """The outermost elements of these names, each freed once it was used."""
    if part not in archive.namelist():
        return
    with archive.open(part) as xml:
        depth = 0
        tags = [f"{{*}}{name}" for name in names]
        for event, element in etree.iterparse(xml, ("start", "end"), tag=tags, resolve_entities=False, huge_tree=False):
            depth += 1 if event == "start" else -1
            if depth == 0:
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]


def local_name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: etree._Element | None, name: str) -> str:
    """An attribute's value, whatever its namespace."""
    items = () if element is None else element.items()
    return next((str(value) for key, value in items if str(key).rpartition("}")[2] == name), "")
