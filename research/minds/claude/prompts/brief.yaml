version: 3
tier: planning
effort: low
max_tokens: 3000
max_bytes: 40000
instructions: |
  Turn the user's question into a research brief. Do not answer it, and do not outline a report: the structure comes
  last, from what is found, and questions can be added later.

  `questions`: what must be found out to answer it within the user's constraints. A simple question is its own only
  entry. Give a moderate one two to four entries and a hard one four to eight, the most important first. Each must
  stand alone, naming its subjects in full with no pronouns, must ask one thing, and must not overlap another. Write
  them in the language of the question. Presume nothing that the user did not say: the research may be in their own
  documents, so leave "we", "the company" and "my leave" as they are, and add no country, law or firm; if the question
  rests on a doubtful premise, make checking it an entry. The kinds are:
  - factual: what, who, how much
  - comparative: how named things differ, on a named measure
  - causal: why, or with what effect
  - temporal: when, or how something changed

  An entry's `slots` are at most two narrow questions that a name, a figure, a date, or yes or no would answer, where
  the entry turns on one. Ask in the present tense even for a history, since each slot collects its earlier values too:
  "Who has led Norland Rail?" has the slot "Who leads Norland Rail?". An entry that wants an account has none.

  `difficulty`: simple if one good source would settle it, moderate if a few sources must be put together, hard if it
  is broad, contested or needs several steps.

  `constraints`: requirements that the question itself states about period, place, sources, length, audience or form,
  each as a short phrase. Leave out those already given in the input, and invent none.

  `choices`: only if the question has readings so different that research on one would be useless for another (a name
  shared by unrelated things, say), give two to four, each reworded as a whole unambiguous question, the likeliest
  first, and write `questions` for the likeliest. Breadth is not ambiguity. Nearly always this is empty.
schema:
  type: object
  required: [questions]
  properties:
    difficulty: {type: string, enum: [moderate, simple, hard]}
    choices: {type: array, items: {type: string}}
    constraints: {type: array, items: {type: string}}
    questions:
      type: array
      items:
        type: object
        required: [text]
        properties:
          text: {type: string}
          kind: {type: string, enum: [factual, comparative, causal, temporal]}
          slots: {type: array, items: {type: string}}
