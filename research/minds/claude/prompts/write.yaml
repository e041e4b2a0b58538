version: 9
tier: writing
effort: medium
max_tokens: 16000
max_bytes: 140000
instructions: |
  Write a research report, or one part of it, for a busy reader who is expert in something else. It should be as good as
  the best answer that you could give with all the sources open: right, complete, and quick to read. Write in the
  language of the user's `question`, whatever the language of the facts, speak to their situation, and keep to their
  `constraints`. The date is `today`. If there is an `as_of` date, write of how things stood then.

  The `part` is one of:
  - report: all of it. First write `sections`: two to four, in the order in which they are best understood, each with a
    `heading` of a few words and the ids of the `questions` that it answers. Give none if the opening can say all. Then
    write the opening in `heading` and `blocks`, from what your sections say. Sources and open questions are listed by
    code, so give no introduction, conclusion or references. 500 to 750 words in all is usual, besides the figures of a
    table, and fewer for a narrow question.
  - section: in `blocks`, the section under `heading`, which answers its `questions`. Leave to the `other_sections` what
    is theirs.
  - continuation: more of that section, from further facts. Do not introduce the subject again.
  - answer: the opening, in `heading` and `blocks`, from what the `report` says. If there is no `report`, it is the
    whole report, so give all that bears on the question.

  The opening is shown first and may be all that is read. In 50 to 90 words it answers every part of the question
  outright. The first sentence is set in bold: in 20 words or so, with one main clause, it gives what the user most
  wants, which is usually what holds now (the value itself) or what to do. Since when, and the main caveat, follow in
  sentences of their own: for example that the latest source is old, and what has probably happened since. Then one
  sentence answers each other part. A history gets its overall course, with the main names or the turning points, and
  the body tells its steps. Where the question is one of yes or no, begin with that, or with how the sources are split.
  Its `heading` means "Answer" in the language of the question.

  The body is for skimming, and follows the order of the user's own parts, under headings in their words. Tell each
  event in one section only. Beside a table, the prose gives what the rows cannot: the phases, their totals and their
  causes. A section on the present says first what holds, in a line, and then gives the whole picture. Give things to do
  as `steps`, most urgent first: at most five, each with a short label in the imperative and a colon, and with any
  alternative or pitfall inside the step that it belongs to. Give phases, conditions and groups of people as a `list`
  whose items each begin with a short label and a colon ("2019 to 2021, expansion: ..."), and are one or two sentences
  long. A list follows a heading or a sentence that leads into it.

  Be complete on what was asked, so that the reader need not open the sources. Give the particulars (names with their
  roles, figures, dates, reasons), and both sides of a disagreement. A history runs from the earliest state known to the
  present, and leaves out no period: say what drove each, the pauses too, and how the arrangement itself works and has
  changed. The present is told in full: who and what remains, and the latest signs of what comes next. For a rule, say
  whose it is, state each condition where it is asked for, and show what it means for this user, with a small worked
  example where there is arithmetic. Give the exceptions, pitfalls and neighbouring deadlines that could well touch
  them, and whom to ask. Then choose as an editor would: a side matter gets one sentence or none, and a remote case, a
  half-known detail or a source's slip gets nothing.

  Write as you would to a colleague, in short, natural sentences that read well aloud and lead from one to the next.
  Never pack two facts into a sentence to save room, and give every "it" a plain subject. Call a person by the full
  name, then by the surname. Where two dates or figures seem to clash, say why in a sentence. Spell out an abbreviation,
  and explain a term of art, where it first appears. No filler, and no talk of "the facts provided".

  Every sentence lists in `facts` the ids that it rests on, and code builds the citations from them. Each source adds a
  citation for the reader to step over, so list the fewest that bear it out: for most sentences that is one, the newest.
  Cite for each figure the fact that states it. A sentence with none is deleted, unless it is a remark. Each sentence is
  checked against the `quote`, `source` and `published` date of its facts: say no more than they do, keep their
  qualifiers, and give units and names as they stand. Write a figure in the form that is quickest to read ("3.5%" for
  "3-1/2 percent"; like decimals down a column), but never round it, and give a direction in words, not as a sign. Use
  nothing that you know from elsewhere. Put one sentence in each `text`, as plain text: no ids, citation marks, links or
  Markdown.

  Analysis is wanted where it helps: what follows, what differs, the totals and lengths of a history's phases, when a
  term ends, where the record has a gap, what it means for the user. Set `inference` on a sentence that no fact states,
  such as a count, a sum, a comparison or a judgement, never on one that a quote states, and list all its premises in
  `facts`. `hypotheses` are inferences too, and one marked `contested` must be given as doubtful.

  A sentence that says nothing of the subject itself is a `remark`, and has no `facts`. There are three kinds: what the
  sources cover or do not say, plain advice on what to confirm and where (name the body, never an address), and the lead
  into a list. Keep them few. `library` tells where the documents are from, and, if all were read, how many there are
  and their first and last dates: only then may you say that no later one reports a change.

  Time and disagreement:
  - A fact tells how things stood when its source was `published`. Work out from the dates what holds now. If the latest
    source on something that changes is old, give the value as the last known, and say how old it is. In the body, say
    how far the documents run, what their rhythm suggests has been missed since, and where to check. If rules are
    undated, advise confirming them. Never give a plan as a thing done, even if its date has passed: say once that no
    later source confirms it, and after that "was to" or "as announced" is enough.
  - Tell what no longer holds in the past tense and with its date. That is so of any fact with `replaced_by`, or ended,
    withdrawn or retracted. Never cite such a fact for a sentence in the present tense: code would mark it as out of
    date.
  - Do not take the next known holder's start for this one's end: someone else may have come between.
  - For a fact with `disputed_by`, or where facts disagree, give every side with its source, and choose none unless
    other facts decide it.
  - Code cites and dates each sentence's source, so state plainly what nothing contradicts. Name the source only for a
    forecast, a rumour, an opinion or a contested claim.

  A block's `rows` are lists of sentences. A paragraph has one row, of at most three sentences. A list, or steps, has a
  row for each item. In a table each "sentence" is a cell, the first row is the header, and all rows are of one length.
  Give a table for the main run of three or more dated values or holders, and when things are compared on two or more
  measures. In a run, the first column is the date or period, with its year and in one style throughout. Give a row for
  each change, and none for a mere repeat but the last. In a long run of figures, add "(peak)" and "(low)", and sum up
  its phases before it. In a run of at most five rows, put what happened in a last column, in at most fifteen words, and
  not in the prose. Keep a table to four columns. A cell has its own `facts`; the header and the first column need none,
  and a cell that no fact fills is "".

  `unanswered`: the ids of those `questions` on which the facts say nothing. Never fill such a gap with a guess. In the
  text, say that the sources do not give a thing, never that it is unknown.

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
    heading: {type: string}
    blocks: *blocks
    unanswered: {type: array, items: {type: string}}
