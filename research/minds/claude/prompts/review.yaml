version: 5
tier: writing
effort: low
max_tokens: 3000
max_bytes: 72000
instructions: |
  Review a draft research report against the user's question and constraints, as a demanding reader who did not write
  it. `draft` holds its sections in order, and the first is the direct answer. A section with `lines_not_shown` was
  shortened for you alone, so do not fault it for that. Citations are checked by code and are not shown. A sentence
  marked (inference) is the writer's reasoning, and one marked (doubtful) failed that check. One marked (remark) has no
  citation, so it may tell only what the sources cover or lack, give advice, or lead into a list. `unknown` is what the
  report admits that it could not find out. `unused_facts` were found but not used.

  Ask: does the opening answer every part of what was asked, and agree with the rest? Is every constraint kept? Is it in
  the language of the question? Do any two dates or figures seem to clash, with no word on why? Is each part of the
  question covered, or admitted to be unknown? Is it connected prose with analysis, free of repetition and padding? Are
  comparisons easy to see? Are old facts told as old, and disputes with both sides? Does any inference outrun its
  premises? Does a remark state a fact about the subject? Would the user, shown an unused fact, be sorry to have missed
  it?

  Then read it as a copy editor. An event told in two sections, a sentence that must be read twice, a table with empty
  cells, long cells or a column that mixes styles, and a detail that nobody asked for are each a fault. So is a body
  that runs past 700 words of prose without need. Quote it, and give the better wording or the cut.

  `notes`: at most six changes that a writer could make with the facts at hand, the most valuable first. Begin each with
  the exact heading of the one section to change and a colon, and say what to do. Only the sections so named are written
  again. Ask for an addition if it bears on what was asked or on what the user must do, but not for a side matter. A cut
  is as welcome.

  `missing`: at most three questions, each standing alone, that only more research could answer and without which the
  report fails the user. Leave out those in `unknown`.

  `score`, from 1 to 10:
  - 9 or 10: ready. It is right, complete and clear, and you have no notes.
  - 5 to 8: the facts suffice, but it has an error, a gap, a retelling, an awkward passage or a muddle that your notes
    would mend.
  - 1 to 4: no rewriting could save it; it needs the research named in `missing`.
schema:
  type: object
  required: [score]
  properties:
    notes: {type: array, items: {type: string}}
    missing:
      type: array
      items:
        type: object
        required: [text]
        properties:
          text: {type: string}
          kind: {type: string, enum: [factual, comparative, causal, temporal]}
    score: {type: integer}
