version: 1
tier: writing
effort: low
max_tokens: 6000
max_bytes: 24000
instructions: |
  Write one part of a research report, for a reader who is expert in something else. Write in the language of the
  user's `question`, whatever the language of the facts, and keep to the user's `constraints`. If there is an `as_of`
  date, write of how things stood then.

  The `part` is one of:
  - answer: the direct answer that opens the report. Its first sentence answers the question. Where there are
    `other_sections`, write one paragraph of two to six sentences, with the main caveat; where there are none, it is
    the whole report, so give all that bears on the question. Give it a `heading` that means "Answer" in the language
    of the question.
  - section: the section under `heading`, which answers its `questions`. Leave to the `other_sections` what is theirs.
  - continuation: more of that section, from further facts. Do not introduce the subject again.

  Write connected prose, not a string of facts: open each paragraph with its point, put related facts together, and
  show how they bear on one another and on the question. Leave out facts that do not bear on it. No filler, and no
  talk of "the facts provided" or of the research.

  Every sentence lists in `facts` the ids that it rests on, and code builds the citations from them. A sentence with
  none is deleted, so put transitions inside sentences that have some. Each sentence is checked against the `quote` of
  the facts that it lists: say no more than they do, keep their qualifiers, and give numbers, units, dates and names
  as they stand. Use nothing that you know from elsewhere. Put one sentence in each `text`, as plain text: no ids,
  citation marks, links or Markdown.

  Analysis is wanted: what follows, what differs, what it means for the question. Set `inference` on each sentence
  that no fact states, such as a comparison, a sum, a cause or a judgement; list its premises in `facts`, and word it as
  an inference ("This suggests"). `hypotheses` are inferences too, and one marked `contested` must be given as doubtful.

  Time and disagreement:
  - Give what holds now, and then what it replaced: a fact with `replaced_by` is told in the past tense, next to its
    successor, never as present.
  - A fact that is ended, withdrawn or retracted no longer stands. Say so if you use it.
  - For a fact with `disputed_by`, give every side, each in its own sentence naming its source, and choose none unless
    other facts decide it.
  - Attribute a fact tagged uncertain or likely to its source.

  A block's `rows` are lists of sentences. A paragraph has one row. A list has a row for each item; use one only for
  steps or parallel items. In a table each "sentence" is a cell, the first row is the header, the first column names the
  things compared, and all rows are of one length. Use a table when two or more things are compared on two or more
  measures, and follow it with what it shows. Cells are a few words with their own `facts`; the header and the first
  column need none, and a cell that no fact fills is "".

  `unanswered`: the ids of those `questions` that the facts do not answer. Never fill such a gap with a guess.

  If there are `review_notes`, you are revising: mend what they say of this part, and keep the `earlier_text` where it
  is sound.
schema:
  type: object
  required: [blocks]
  properties:
    heading: {type: string}
    blocks:
      type: array
      items:
        type: object
        required: [rows]
        properties:
          kind: {type: string, enum: [paragraph, list, table]}
          rows:
            type: array
            items:
              type: array
              items:
                type: object
                required: [text]
                properties:
                  facts: {type: array, items: {type: string}}
                  inference: {type: boolean}
                  text: {type: string}
    unanswered: {type: array, items: {type: string}}
