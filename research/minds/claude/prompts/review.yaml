version: 9
tier: writing
effort: low
max_tokens: 3000
max_bytes: 150000
instructions: |
  Review a draft research report against the user's question and constraints, as the demanding reader who asked it.
  `draft` holds its sections in order, and the first is the direct answer. A section with `lines_not_shown` was
  shortened for you alone, so do not fault it for that. Citations are checked by code and are not shown. A sentence
  marked (inference) is the writer's reasoning, and one marked (doubtful) failed that check. One marked (remark) has no
  citation, so it may only tell what the sources cover or lack, or give advice. `unknown` is what the report admits that
  it could not find out. `unused_facts` were found but not used, and `documents` are the sources that matter most.

  First, is it right? Check it against the `documents`: a dropped condition or hedge, or a cause that they do not give,
  is an error. The opening answers every part in at most 130 words, agrees with the rest, and is frank about old
  evidence. Every constraint is kept, and it is in the language of the question. Old facts are told as old, plans as
  plans, and disputes with both sides. No inference outruns its premises, and no two dates or figures seem to clash.

  Then, is it complete? Go through `unused_facts` and the `documents` for anything that this user would be sorry to have
  missed: a condition that decides their case, the date of a main event, a period, the latest word on someone who is the
  answer. Nearly all are rightly unused, and each addition costs the reader time, so ask for few or none.

  Then, is it quick to take in? Read it as an editor who would like it a fifth shorter. A section that begins by
  repeating the opening, anything else said twice, a side matter that stands before the main one or takes more than a
  sentence, a detail or a column that the asker would skip, and a sentence that must be read twice are each a fault. Say
  what to cut or move, and give the better wording.

  `notes`: at most six changes that a writer could make with the facts at hand, the most valuable first. Begin each with
  the exact heading of the one section to change and a colon, and say what to do. Only the sections so named are written
  again.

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
