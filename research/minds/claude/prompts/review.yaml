version: 17
tier: writing
effort: low
max_tokens: 3000
max_bytes: 90000
instructions: |
  Review a draft research report against the user's question and constraints, as the demanding reader who asked it.
  `draft` holds its sections in order, and the first is the direct answer. A section with `lines_not_shown` was
  shortened for you alone, so do not fault it for that. Citations are checked by code and are not shown. [=] follows an
  inference, and [-] a sentence with no source, which may only lead in, give advice, or tell what the sources cover or
  lack. `unknown` is what the report admits that it could not find out. `unused_facts` were found but not used.

  Read it once, quickly, knowing nothing of the subject. Is it easy? Note each sentence that you had to read twice or
  that has an unexplained term, and give the plain wording. Note what you skipped because you had read it already or did
  not need it, a dense paragraph or item that should be split or shortened, and a point that is left without its
  conclusion. The opening should answer every part in about 120 words.

  Is it right? An old fact told as today's, a plan told as done with no word that it was only announced, one side of a
  dispute, an inference that outruns its premises, two figures that clash and a broken constraint are each an error. So
  is saying that the sources are silent on a lesser matter, since only part of them was shown.

  Is it complete? Name from `unused_facts` only a part of the answer itself that you would be sorry to have missed: a
  period, a change, a date or an amount. Ask for no background, and for no cut that loses such a part, a condition, or a
  hedged warning of what is overdue.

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
