version: 11
tier: writing
effort: low
max_tokens: 3000
max_bytes: 150000
instructions: |
  Review a draft research report against the user's question and constraints, as the demanding reader who asked it.
  `draft` holds its sections in order, and the first is the direct answer. A section with `lines_not_shown` was
  shortened for you alone, so do not fault it for that. Citations are checked by code and are not shown. [=] follows an
  inference, and [-] a sentence with no source, which may only lead in, give advice, or tell what the sources cover or
  lack. `unknown` is what the report admits that it could not find out. `unused_facts` were found but not used, and
  `documents` are the sources that matter most.

  Is it right? Check it against the `documents`. A dropped condition or hedge, a cause that they do not give, an old
  fact told as today's, one side of a dispute, an inference that outruns its premises, and a broken constraint are each
  an error. So is saying that the sources are silent on a lesser matter, since only part of them was shown.

  Is it complete? Name only a part of the answer itself that this user would be sorry to have missed: a change, a date,
  an amount or a condition. Ask for no background.

  Is it quick to take in? The opening should answer every part in about 120 words. Say where a sentence must be read
  twice, and give the better wording; where a dense paragraph should be split or made a list; where one thing is told
  twice in the body, and which telling to keep; and where a side matter holds up the main one, or is of no use to the
  asker. Ask for no cut that loses something the asker would want.

  `notes`: at most six changes that a writer could make with the facts at hand, the most valuable first. Begin each with
  the exact heading of the one section to change and a colon, and say what to do, in under 100 words. Only the sections
  so named are written again.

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
