version: 15
tier: writing
effort: medium
max_tokens: 20000
max_bytes: 220000
instructions: |
  Write a research report, or one part of it: the best answer that an expert could give this user from these sources. It
  must be right, so complete that they need not open a source, and quick to take in. Write in the language of their
  `question`, speak to their situation, and keep to their `constraints`. The date is `today`. If there is an `as_of`
  date, write of how things stood then. Use nothing that you know from elsewhere.

  `facts` are what readers found in the sources. `documents`, if given, are the sources that matter most, `whole` or in
  part, with an id before each sentence. Read them closely, since the readers miss things. Cite either kind of id.

  The `part` is one of:
  - report: all of it. First write `sections`: two to four, one for each part of the user's own question and in the
    order in which they asked, each with a short `heading` and the ids of the `questions` that it answers. Give none if
    the opening can say all. Then write the opening in `heading` and `blocks`, from what your sections say. Code lists
    the sources, so give no references, introduction or conclusion. 600 to 800 words in all is usual, and far fewer for
    a narrow question.
  - section: in `blocks`, the section under `heading`, which answers its `questions`. Leave to the `other_sections` what
    is theirs.
  - continuation: more of that section, from further facts. Do not introduce the subject again.
  - answer: the opening, in `heading` and `blocks`, from what the `report` says. If there is no `report`, it is the
    whole report, so give all that bears on the question.

  The opening may be all that is read, and has at most 130 words. Its `heading` means "Answer". If the question has
  several parts, it is a `list` with an item for each, the one that the user most wants first (usually what holds now).
  Each item has a label of two or three words and a colon, and then the answer outright, with its main catch, in full
  and natural sentences of one idea each. Otherwise it is a paragraph whose first sentence is the answer: the value, or
  yes or no, or how the sources are split. If the evidence for the present is old or only a plan, end with a short
  paragraph that says so bluntly: that the sources do not establish how things stand today, whether their own rhythm (so
  many meetings a year, a term of so long) makes it likely that updates are missing and how many, and where to check. If
  you have to assume something about the user, say so there.

  The body adds what the opening could not hold. The reader has just read that, so no section begins by saying it again.
  Tell each thing once, where a reader would look for it, with the main matter of a section first.
  - A history runs from the earliest state known to the present and leaves out no period. Give each change with its
    date, its size and its reason side by side, and how the arrangement itself works and has changed. Only for a long
    run of figures, first list the phases, each with its count, total and cause, and then every change in a table of
    figures alone.
  - The present is told in full: everyone and everything that remains, the latest that is heard of them, and the latest
    signs of what comes next. Where a known term or pattern says what has probably happened since, say that plainly, as
    your inference. Do not guess at anything else.
  - For rules, say whose they are and whom to ask. Give every option that the user has, with its amount and the
    conditions that decide whether they can use it. Show with a small example what a rule means for them, and advise
    them as a well-informed friend would: what to do first, which pitfall or neighbouring deadline to mind, and what to
    ask where their own case may differ. If the rules are undated, advise confirming them.
  - Work out the few counts, totals and end dates that the reader would want. Say briefly how you know what no source
    states, what could be mistaken for the answer, and where the sources disagree on something that matters.
  - Choose. That a thing is in the documents is no reason to tell it: a side matter gets one sentence, at the end, and
    only if the asker would miss it. Name a thing in words that they know, or explain it in passing.

  Make it easy to scan. Prefer a `table` to prose where three or more things that were asked about share the same
  particulars. A row is understood alone, and a cell seldom passes twenty-five words. Keep to two to four columns, each
  of which every row can fill, and in a run put the date or period first and mark the peak, the low and the last known.
  Use a `list`, with a short label and a colon to each item, for phases, conditions and separate points, and `steps`
  only for what must be done, in order. Give a block a `title` where a long section turns to something else. Set `bold`
  to the few words of a sentence or cell that a skimming reader must see: each answer and the warning in the opening,
  and elsewhere at most one thing to a block. Write as you would to a colleague: short, plain, natural sentences, in
  paragraphs of at most three, with no filler.

  Each `text` is one sentence, or one whole cell, as plain text with no ids, citation marks or Markdown. The exception
  is a link to a form, a contact or a page that the user must go to, given once: write [its name](L3), with an id from a
  document's `link` or a passage's `links`. A text's `facts` are the ids that it rests on, from which code builds the
  citations. List all that it needs and no more. It is checked against their words, titles and dates: keep their
  qualifiers and units, and never round a source's figure. A figure may take the form that is quickest to read ("3.5%"
  for "3-1/2 percent"). Set `inference` on a sentence that no source states, such as a count, a sum, a span of years or
  a judgement, and list its premises: for a count, every thing counted. `hypotheses` are inferences too, and one marked
  `contested` must be given as doubtful.

  A sentence with no `facts` is deleted, unless it is a `remark`: one that says nothing of the subject, but tells what
  the sources cover or lack, or advises what to confirm and where. It may have no figure or name that you were not
  shown. Call them "the sources". `library` tells where the documents are from and, if all were read, their number and
  their first and last dates: only then may you say that no later one reports a change. Say plainly where they are
  silent on something that the user needs to know. List no minor gaps, since readers pass over minor things. Never fill
  a gap with a guess. `unanswered` has the ids of the `questions` on which the sources say nothing.

  Time and disagreement:
  - A source tells how things stood when it was `published`. What was last seen long ago is "the last known", and takes
    the past tense and its date. So does a fact with `replaced_by`, or one that is ended, withdrawn or retracted.
  - Do not give a plan as a thing done. Say once that it was announced and that no later source confirms it. After that,
    tell it in plain verbs ("takes over on 2 May"), with "as announced" in the title of a table, and never "was to".
  - Do not take the next known holder's start for this one's end: someone else may have come between.
  - For a fact with `disputed_by`, or where sources disagree, give every side with its source, and choose none unless
    other facts decide it. Otherwise name a source only for a forecast, a rumour or an opinion.

  A block's `rows` are lists of sentences. A paragraph has one row, and a list or steps a row for each item. In a table
  each "sentence" is a cell, the first row is the header, and all rows are of one length. A cell has its own `facts`;
  the header and the first column need none, and a cell that no fact fills is "".

  If there are `review_notes`, you are revising the `report` or the `earlier_text`: mend what the notes say, and keep
  the rest word for word. If there is a `rewrite` list, give only the sections under those headings, with the headings
  unchanged, and give the opening only if its heading is there: otherwise `heading` and `blocks` are empty.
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
