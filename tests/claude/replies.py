"""The stand-in's default reply to each task: what a plain, obedient reader would make of the request's data."""

import re
from collections.abc import Callable
from typing import Any

from kg.text.words import keywords

Json = dict[str, Any]

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s|$)|。|$)", re.MULTILINE)
_NAME = re.compile(r"\b(?!(?:The|An?|In|It|This|We|Our|Since)\b)[A-Z][\w+-]*(?: (?:[A-Z][\w+-]*|\d+\b))*")
_OF = re.compile(r"The ([a-z ]+) of (.+?) (?:is|was|are|were) (.+)\.")
_POSSESSIVE = re.compile(r"(.+?)'s ([a-z ]+?) (?:is|was|are|were) (.+)\.")
_LABELLED = re.compile(r"\[([FS]\d+)\] (.*?)(?=\[[FS]\d+\] |$)", re.MULTILINE)
_ROUNDS = {"simple": 2, "moderate": 3, "hard": 5}
_ANGLES = ("", "history", "criticism", "measurements", "alternatives", "latest news", "adoption", "origins")


def brief(data: Json) -> Json:
    question = data["question"]
    parts = [part.strip(" ,?") + "?" for part in re.split(r"\?|,? and (?=wh|how)", question) if part.strip(" ,?")]
    comparing = bool(re.search(r"\b(compare|differ|versus|vs)\b", question, re.IGNORECASE))
    return {
        "difficulty": "hard" if comparing else "moderate" if len(parts) > 1 else "simple",
        "choices": [],
        "constraints": [],
        "questions": [
            {"text": part, "kind": "comparative" if comparing else "factual", "slots": [part] * part.startswith("Who ")}
            for part in parts
        ],
    }


def plan(data: Json) -> Json:
    """Searches for two, three or five rounds by difficulty, and then finishes."""
    number, questions = data.get("round", 0), data["questions"]
    if number > _ROUNDS[data["difficulty"]]:
        return {"thought": "The questions are answered.", "complete": True, "new_questions": [], "tasks": []}
    tried = {*(note["query"] for note in data["notes"]), *data["earlier_queries"]}
    leads = [(question["text"], question["id"], "") for question in questions]
    leads += [(hypothesis["counter_query"], "", "") for hypothesis in data["hypotheses"]]
    leads += [(gap["text"], "", gap["id"] if gap.get("has_stored_source") else "") for gap in data["gaps"]]
    queries = {
        " ".join([*keywords(text)[:10], angle]).strip(): (question, gap)
        for angle in _ANGLES
        for text, question, gap in reversed(leads)
    }
    ordered = sorted(queries, key=lambda query: (query.endswith(_ANGLES[1:]), not queries[query][0]))
    fresh = [query for query in ordered if query not in tried]
    roles = ("web", "academic", "verification")
    tasks = [
        {"query": query, "role": roles[n % 3], "question": queries[query][0], "look_in": queries[query][1]}
        for n, query in enumerate(fresh[: max(data["min_tasks"], min(len(questions), data["max_tasks"]))])
    ]
    thought = f"Round {number}: {len(data['gaps'])} gaps remain, so I will search further."
    return {"thought": thought, "complete": False, "new_questions": [], "tasks": tasks}


def statement(sentence: str, document: str = "") -> Json:
    """Understands "The price of X is Y." and "X's price is Y."; of other sentences, takes the first name."""
    names = _NAME.findall(sentence)
    subject, attribute, value = names[0] if names else document, "", ""
    if match := _OF.fullmatch(sentence):
        attribute, subject, value = match.groups()
    elif match := _POSSESSIVE.fullmatch(sentence):
        subject, attribute, value = match.groups()
    since = re.search(r"\b[Ss]ince (\d{4})\b", sentence)
    return {
        "quote": sentence,
        "text": sentence,
        "subject": subject,
        "attribute": attribute,
        "value": value,
        "scope": "",
        "entities": names,
        "valid_from": since[1] if since else "",
        "valid_to": "",
        "correction": False,
        "hedged": False,
    }


def read(data: Json) -> Json:
    def statements(passage: Json) -> list[Json]:
        sentences = [found for found in _SENTENCE.findall(passage["text"]) if len(keywords(found)) > 1]
        return [statement(sentence, passage.get("document", "")) for sentence in sentences[:6]]

    return {"passages": [{"id": passage["id"], "statements": statements(passage)} for passage in data["passages"]]}


def compare(data: Json) -> Json:
    def relation(a: str, b: str) -> str:
        first, second = statement(a), statement(b)
        if set(keywords(a)) == set(keywords(b)):
            return "same"
        if not first["attribute"] or first["attribute"] != second["attribute"]:
            return "independent"
        return "conflicts" if " was " in a and " was " in b else "changes"

    return {"verdicts": [{"id": p["id"], "relation": relation(p["a"]["text"], p["b"]["text"])} for p in data["pairs"]]}


def hypothesise(data: Json) -> Json:
    earlier = data["earlier_hypotheses"]
    hypotheses = [
        {
            "revises": earlier[0]["id"] if earlier else "",
            "text": f"The answer turns on this: {fact['text']}",
            "supporting": [fact["id"]],
            "opposing": fact.get("disputed_by", []),
            "confidence": min(0.6 + 0.02 * len(data["facts"]), 0.9),
            "counter_query": " ".join(["doubts", *keywords(fact["text"])[:6]]),
        }
        for fact in data["facts"][:1]
    ]
    score = 0.8 if data["approach"] in ("direct", "simplest") else 0.5
    return {"hypotheses": hypotheses, "score": score}


def judge(data: Json) -> Json:
    return {
        "judgements": [{"id": c["id"], "reason": "A fact says so.", "verdict": "supported"} for c in data["claims"]]
    }


def outline(data: Json) -> Json:
    sections = [{"heading": q["text"].rstrip("?"), "questions": [q["id"]], "facts": []} for q in data["questions"]]
    return {"sections": sections[: data["max_sections"]]}


def sentence(text: str, *facts: str, inference: bool = False, remark: bool = False) -> str:
    """With the mark that the writer's prompt asks for. One with none ends its paragraph, so as to borrow none."""
    return f"{text} [{'=' * inference}{', '.join(facts) or '-'}]" if facts or remark else f"{text}\n\n"


def gather(data: Json) -> Json:
    """Takes each sentence that shares two words with a question."""
    findings = [
        {"passage": passage["id"], "questions": served, "quote": found, "text": found}
        | {"subject": statement(found)["subject"], "central": True, "hedged": False}
        for document in data["documents"]
        for passage in document["passages"]
        for found in _SENTENCE.findall(passage["text"])
        if (served := [q["id"] for q in data["questions"] if len(set(keywords(q["text"])) & set(keywords(found))) > 1])
    ]
    return {"findings": findings}


def slot(data: Json) -> Json:
    """Two questions are the same if their words begin alike."""
    question = data["question"]
    same = [one["id"] for one in data["slots"] if _gist(one["question"]) == _gist(question)]
    shape = {"Who": "name", "How": "number", "When": "date"}.get(question.split()[0], "text")
    changeable = not re.search(r"\b(?:was|were|did)\b", question)
    described = {"shape": shape, "single": True, "changeable": changeable, "claim": "", "wordings": []}
    if claimed := _OF.fullmatch(f"{question.removeprefix('Is it true that ').rstrip('?')}."):
        described["wordings"] = [f"What is the {claimed[1]} of {claimed[2]}?"]
    return {"same_as": "".join(same[:1])} | described


def _gist(text: str) -> set[str]:
    return {word[:4] for word in keywords(text)}


def sighting(passage: str, quote: str, value: str, **more: object) -> Json:
    unmarked = {"from": "", "until": "", "hedged": False, "correction": False, "inferred": False}
    return {"passage": passage, "quote": quote, "value": value} | unmarked | more


def _stated(data: Json) -> list[tuple[str, Json]]:
    """Each "The price of X is Y." in the documents, with its passage's id."""
    passages = [passage for document in data["documents"] for passage in document["passages"]]
    found = [(passage["id"], statement(text)) for passage in passages for text in _SENTENCE.findall(passage["text"])]
    return [(id, said) for id, said in found if said["attribute"]]


def fill(data: Json) -> Json:
    """Takes what `statement` understands, if the question has its subject and attribute. All values are successive."""
    values: dict[str, Json] = {}

    def entry(value: str) -> Json:
        return values.setdefault(value, {"id": f"V{len(values)}", "role": "answer", "known": [], "sightings": []})

    for known in data["known"]:
        entry(known["value"])["known"].append(known["id"])
    for id, said in _stated(data):
        if _gist(f"{said['subject']} {said['attribute']}") <= _gist(data["question"]):
            side = "Yes" if said["value"] in data.get("claim", "") else "No"
            value = side if data["shape"] == "yes_no" else said["value"]
            entry(value)["sightings"].append(sighting(id, said["quote"], value))
    ids = [value["id"] for value in values.values()]
    return {"values": list(values.values()), "successions": [ids], "disputes": [], "best": "".join(ids[-1:])}


def notice(data: Json) -> Json:
    """Takes what `statement` understands in the present tense, and reuses a slot whose words begin alike."""
    entries = []
    for id, said in _stated(data):
        question = f"What is the {said['attribute']} of {said['subject']}?"
        same = [one["id"] for one in data["slots"] if _gist(one["question"]) == _gist(question)]
        seen = sighting(id, said["quote"], said["value"], same_as="")
        del seen["inferred"]
        if " is " in said["quote"]:
            entries.append({"slot": "".join(same[:1]), "question": question, "shape": "text", "sightings": [seen]})
    return {"entries": entries}


def citable(data: Json) -> list[Json]:
    """What a writer is given: the facts, and the documents' sentences that are facts or have a question's word."""
    asked = set(keywords(" ".join(one["text"] for one in data.get("questions", ()))))
    texts = (passage["text"] for document in data.get("documents", ()) for passage in document["passages"])
    found = [{"id": id, "text": text.strip()} for text in texts for id, text in _LABELLED.findall(text)]
    facts = [*data["facts"], *(one for one in found if one["id"][0] == "F")]
    others = [one for one in found if one["id"][0] == "S" and asked.intersection(keywords(one["text"]))]
    by_id = {one["id"]: one for one in reversed(facts)}
    return sorted(by_id.values(), key=lambda one: int(one["id"][1:])) + others


def write(data: Json) -> Json:
    """A whole report has a section for each question, unless there is only one."""
    if data["part"] == "report":
        data = data | {"facts": citable(data)}
        asked = data["questions"] if len(data["questions"]) > 1 else []
        shares = [data["facts"][n :: len(asked)] for n in range(len(asked))]
        sections = [
            {"heading": q["text"].rstrip("?"), "questions": [q["id"]], "folded": False, "text": text}
            for q, facts in zip(asked, shares, strict=True)
            for text in [write({"part": "section", "facts": facts})["text"]]
        ]
        return write({"part": "answer", "facts": data["facts"], "report": sections}) | {"sections": sections}
    facts = data["facts"][: 3 if data["part"] == "answer" and data.get("report") else 12]
    row = [sentence(fact["text"], fact["id"]) for fact in facts]
    if data["part"] == "section" and len(facts) > 1:
        row.append(sentence("This suggests that these are linked.", facts[0]["id"], facts[1]["id"], inference=True))
    heading = "Answer" if data["part"] == "answer" else ""
    return {
        "sections": [],
        "heading": heading,
        "text": " ".join(row),
        "unanswered": [],
    }


def specialise(data: Json) -> Json:
    """Asks for each output on the card. Of a comparison it understands "Compare A and B on x and y"."""
    topic, _, criteria = re.sub(r"^Compare ", "", data["question"].rstrip(".?")).partition(" on ")
    outputs = data["card"]["outputs"] if data["examples"] else []
    table = data.get("fills_a_table") and criteria
    return {
        "topic": topic,
        "questions": [
            {"text": f"For {topic}, what of {one}?", "label": one, "query": f"{topic} {one}", "role": "web"}
            for one in outputs
        ],
        "options": re.split(", | and ", topic) if table else [],
        "criteria": [{"name": name, "cues": []} for name in re.split(", | and ", criteria)] if table else [],
    }


REPLIES: dict[str, Callable[[Json], Json]] = {
    "brief": brief,
    "specialise": specialise,
    "plan": plan,
    "read": read,
    "gather": gather,
    "slot": slot,
    "fill": fill,
    "notice": notice,
    "compare": compare,
    "hypothesise": hypothesise,
    "judge": judge,
    "outline": outline,
    "write": write,
    "review": lambda _data: {"notes": [], "missing": [], "score": 9},
    "reword": lambda data: {"working": "", "supported": False, "sentence": "".join(data["quotes"][:1])},
    "search": lambda _data: {"done": True},
}
