"""Subtitles and transcripts (SRT, WebVTT, ASS): the cues joined into sentences, a paragraph to a speaker's turn."""

import html
import re

from pysubs2 import SSAFile

from research.documents.outline import Outline, TextBlock, unwrap

_PAUSE = 2500
"""Milliseconds of silence after which a new paragraph begins."""
_UNPUNCTUATED = 400
"""Characters after which speech with no full stop is parted at the end of a cue."""
_SPEAKER = re.compile(r"((?:[^\W\d_a-z][\w.'’-]{0,25} ?){1,4}\d{0,2}): +")
_SOUND = re.compile(r"\[[^\]]{0,60}\]|♪[^♪]*♪?|^\([^)]{0,40}\)$")
_STAMPED = re.compile(r"^[\[(]?(\d\d?:\d\d:\d\d)[\])]? +", re.MULTILINE)
_TIMING = re.compile(r"^[ \t]*(?:\d+:)?\d+:\d+[.,]\d+ +-->.*$", re.MULTILINE)


def read_subtitles(text: str) -> Outline:
    is_ass = "[Events]" in text
    events = SSAFile.from_string(text if is_ass else _cues(text), "ass" if is_ass else "vtt").events
    turns: list[tuple[str, list[str]]] = []
    speaker, last, ended, unfinished = "", "", 0, 0
    for event in events:
        for line in [] if event.is_comment else html.unescape(event.plaintext).split("\n"):
            line = _SOUND.sub("", line).strip()
            dash = re.match(r"(?:>>|[-–] |-(?=[^\W\d])) *", line)
            line = line[dash.end() :] if dash else line
            named = _SPEAKER.match(line)
            now = named[1].strip() if named else event.name or ("" if dash else speaker)
            line = line[named.end() :] if named else line
            if not line or (line, now) == (last, speaker):  # Live captions repeat the line before.
                speaker = now
                continue
            has_paused = event.start - ended > _PAUSE and not (unfinished and not line[:1].isupper())
            if not turns or dash or now != turns[-1][0] or has_paused or unfinished > _UNPUNCTUATED:
                turns.append((now, []))
                unfinished = 0
            turns[-1][1].append(line)
            speaker, last, ended = now, line, event.end
            unfinished = 0 if re.search(r"[.!?。]\W*$", line) else unfinished + len(line)
    # Under the speaker's name, "I" and "we" keep their meaning and the sentence stays whole.
    blocks: list[TextBlock] = []
    for n, (name, lines) in enumerate(turns):
        blocks += [TextBlock("heading", name, 1)] * (name != (turns[n - 1][0] if n else ""))
        blocks.append(TextBlock("prose", unwrap(lines)))
    return Outline(blocks, has_title_heading=False)


def _cues(text: str) -> str:
    """Only the timings and the words. pysubs2 would read a cue's name or a note as speech, and drop the speakers."""
    if "-->" not in text:  # A transcript with the time at the start of each line.
        text = _STAMPED.sub(r"\n\n\1.000 --> \1.000\n", re.sub(r"\n\n+", "\n", text))
    cues = [part[timing.start() :] for part in re.split(r"\n\n+", text) if (timing := _TIMING.search(part))]
    text = re.sub(r"<v(?:\.\S+)? ([^>]{1,60})>", r"\1: ", "\n\n".join(cues))
    text = _TIMING.sub(lambda timing: timing[0].replace(",", "."), text)
    return re.sub(r"<(s|del)>.*?</\1>|<[\d:.]+>|</?c(?:\.[^>]*)?>", "", text) + "\n"
