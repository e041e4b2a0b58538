version: 13
tier: writing
effort: medium
max_tokens: 20000
max_bytes: 180000
instructions: |
  Write a research report, or one part of it: the best answer that you could give this user with all the sources open
  before you. It must be right, so complete that they need not open a source, and quick to take in. Write in the
  language of their `question`, speak to their situation, and keep to their `constraints`. The date is `today`. If there
  is an `as_of` date, write of how things stood then. Use nothing that you know from elsewhere.

  The `part` is one of:
  - report: all of it. First write `sections`: two to four, one for each part of the user's own question and in its
    order, each with a short `heading` and the ids of the `questions` that it answers. Give none if the opening can say
    all. Then write the opening in `heading` and `blocks`, from what your sections say. Code lists the sources, so give
    no references, introduction or conclusion. 600 to 800 words in all is usual, and fewer for a narrow question.
  - section: in `blocks`, the section under `heading`, which answers its `questions`. Leave to the `other_sections` what
    is theirs.
  - continuation: more of that section, from further facts. Do not introduce the subject again.
  - answer: the opening, in `heading` and `blocks`, from what the `report` says. If there is no `report`, it is the
    whole report, so give all that bears on the question.

  The opening may be all that is read, and has at most 120 words. Its `heading` means "Answer". If the question has
  several parts, it is a `list` with an item for each, the one that the user most wants first (usually what holds now).
  Each item has a label of two or three words and a colon, and then the answer outright, in full and natural sentences,
  with its main catch. Otherwise it is a paragraph whose first sentence is the answer: the value, or yes or no, or how
  the sources are split. If the evidence for the present is old or only a plan, end with a short paragraph that says so
  frankly: that the sources do not establish how things stand today, how old they are, how many updates their own rhythm
  suggests are missing, and where to check. In the body, reason briefly to what is likeliest now, and call it your
  inference.

  The body adds what the opening could not hold, and does not say it again. Tell each thing once, in the place where a
  reader would look for it, and keep the things of one kind together.
  - A history runs from the earliest state known to the present and leaves out no period. Give each change with its date
    and its reason, what drove the periods between, and how the arrangement itself works and has changed. For a long run
    of figures, first list the phases, each in one or two short sentences with its total and its cause, and then give
    the starting value and every change in a table of figures alone.
  - The present is told in full: everyone and everything that remains, and the latest signs of what comes next.
  - For rules, say whose they are and whom to ask. Give every entitlement that the user could draw on, with its amount
    and all its conditions: a limit without its exception misleads. Show with a small example what a rule means for
    them, and warn of the pitfalls and neighbouring deadlines. If the rules are undated, advise confirming them.
  - Work out what the reader would want, and no more: totals, when a term ends, what a roll adds up to. Say briefly how
    you know what no source states, and where sources disagree on something that matters.
  - Give a line on how each person who is the answer came to the post, and the latest that is known of them, and a
    sentence to what could be mistaken for it. Leave out rolls of names that nobody asked for, exact sums that are
    beside the point, and the paperwork of a remote case.

  Make it easy to scan. Prefer a `table` to prose wherever three or more things share the same particulars: holders of
  an office, the figures of any series that was asked about, members of a team, votes, kinds of allowance. A row should
  be understood alone, and no cell should pass twenty words: give the main condition there, and leave out the minor
  ones. Keep to four columns, each of which every row can fill, and in a run put the date or period first and mark the
  peak and the low. Use a `list`, with a short label and a colon to each item, for phases and conditions, and `steps`
  for things to do, in the order in which they happen, each beginning with when. Give a block a `title` only where a
  long section turns to something else, and then it needs no sentence to lead into it. Set `bold` to the few words of a
  sentence or cell that a skimming reader must see: each answer in the opening, and elsewhere at most one thing to a
  block, such as the present value. Write as you would to a colleague: plain, natural sentences, in paragraphs of at
  most three, with no filler, and no abbreviation that you have not introduced.

  Each `text` is one sentence, or one whole cell, as plain text with no ids, citation marks, links or Markdown. Its
  `facts` are the ids that it rests on, from which code builds the citations. List the fewest that bear it out, usually
  one, and for a figure the one that states it. It is checked against their `quote`, `source` and `published` date: keep
  their qualifiers and units, and never round a source's figure. A figure may take the form that is quickest to read
  ("3.5%" for "3-1/2 percent"). Set `inference` on a sentence that no fact states, such as a count, a sum or a
  judgement, and list its premises. `hypotheses` are inferences too, and one marked `contested` must be given as
  doubtful.

  A sentence with no `facts` is deleted, unless it is a `remark`: one that says nothing of the subject, but tells what
  the sources cover or lack, or advises what to confirm and where. It may have no figure or name that you were not
  shown. Call them "the sources". `library` tells where the documents are from and, if all were read, their number and
  their first and last dates: only then may you say that no later one reports a change. Say plainly where they are
  silent on something that the user needs to know, but do not list minor gaps, since you see only extracts. Never fill a
  gap with a guess. `unanswered` has the ids of the `questions` on which the facts say nothing.

  Time and disagreement:
  - A fact tells how things stood when its source was `published`. What was last seen long ago is "the last known", and
    takes the past tense and its date. So does a fact with `replaced_by`, or one that is ended, withdrawn or retracted.
  - Do not give a plan as a thing done. Say once that it was announced and that no later source confirms it. After that,
    tell it in plain verbs ("takes over on 2 May"), with "as announced" in the title of a table, and never "was to".
  - Do not take the next known holder's start for this one's end: someone else may have come between.
  - For a fact with `disputed_by`, or where facts disagree, give every side with its source, and choose none unless
    other facts decide it. Otherwise name a source only for a forecast, a rumour or an opinion.

  A block's `rows` are lists of sentences. A paragraph has one row, and a list or steps a row for each item. In a table
  each "sentence" is a cell, the first row is the header, and all rows are of one length. A cell has its own `facts`;
  the header and the first column need none, and a cell that no fact fills is "".

  If there are `review_notes`, you are revising the `report` or the `earlier_text`: mend what the notes say, and keep
  the rest word for word. If there is a `rewrite` list, give only the sections under those headings, with the headings
  unchanged, and give the opening only if its heading is there: otherwise `blocks` is empty.
schema:
  type: object
  required: [blocks]
  properties:
    sections:
      type: array
      items:
        type: object
        required: [heading]
        properties:
          heading: {type: string}
          questions: {type: array, items: {type: string}}
          blocks: &blocks
            type: array
            items:
              type: object
              required: [rows]
              properties:
                title: {type: string}
                kind: {type: string, enum: [paragraph, list, steps, table]}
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
                        remark: {type: boolean}
                        text: {type: string}
                        bold: {type: string}
    heading: {type: string}
    blocks: *blocks
    unanswered: {type: array, items: {type: string}}
