import pytest

from research.language.sentences import sentence_spans


@pytest.mark.parametrize(
    "marked",
    [
        "It rose. ¦It fell! ¦Why? ¦Nobody knows.",
        "Dr. J. R. Smith met Mr. Jones in St. Louis. ¦They talked.",
        "Python 3.14.0 replaces 3.13. ¦3.15 comes next.",
        "Lo et al. (2020) agree, e.g. in Fig. 3 and on p. 12. ¦See Lo et al. ¦The rest differ.",
        "The U.S. Navy left the U.S. ¦It came back on Jan. 5.",
        "Call `a. B? C` first. ¦`stop()` ends it.",
        'He said "Go." ¦She went. ¦"Why?" he asked.',
        "E. coli grew. ¦mRNA did not, nor did lists, sets, etc. ¦Nothing else changed.",
        "It was removed. ¦asyncio no longer needs it.",
        "1. Open the file. ¦Then close it.",
        "Sie wurde am 3. Oktober 1990 gegründet. ¦Sie hat ca. 1.200 Mitarbeiter, z. B. in Ulm. ¦Das ist viel.",
        "Im 19. Jahrhundert kostete es 3 Mio. Euro. ¦Es waren 12. ¦Der Rest ging, d. h. Anna blieb.",
        "M. Durand a env. 40 salariés, p. ex. à Lyon. ¦Il part le 1er mai. ¦Pourquoi ? ¦Personne ne sait.",
        "La Sra. Ruiz vive en EE. UU. desde 2020. ¦¿Por qué? ¦El Dr. Gil lo explica en la pág. 4.",
        "no full stop\n¦another line",
        "비가 왔다. ¦2024. 3. 5. 회의가 열렸다.¦그리고 끝났다.",
        "下雨了。¦版本是3.5！¦真的吗？",
        "彼は「行く。」と言った。¦雨だ。",
    ],
)
def test_sentences_end_where_marked(marked):
    text = marked.replace("¦", "")
    assert [text[start:end] for start, end in sentence_spans(text)] == [part.strip() for part in marked.split("¦")]


def test_space_is_no_sentence():
    assert sentence_spans(" \n\n ") == []
