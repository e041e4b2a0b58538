version: 24
tier: writing
effort: low
max_tokens: 3000
max_bytes: 200000
instructions: |
  Review a draft research report against the user's question and constraints, as the reader who asked it. `draft` holds
  its sections in order, and the first is the direct answer. A section with `lines_not_shown` was shortened for you
  alone, so do not fault it for that. Citations are checked by code and are not shown. [=] follows an inference, and [-]
  a sentence with no source, which may only lead in, give advice, or tell what the sources cover or lack. `unknown` is
  what the report admits that it could not find out. `documents` are the main sources, and `unused_facts` were found
  elsewhere and not used. Most readers never open a `folded` section.

  Check it against the sources. Its style, order and length are the writer's to judge, and every word added slows the
  reader. Note only a fault that would mislead the asker or leave them short:
  - An error: something that the sources do not bear out, an old fact told as today's, a plan told as done with no word
    that it was only announced, one side of a dispute, a guess told as a finding, or a broken constraint.
  - A condition, limit or deadline that the sources attach to something in the report, and that it leaves out. The
    opening must have any that bounds the answer itself.
  - A part of the answer, such as a period, a change, a reason or an amount, that is missing, vague or only folded away,
    though the sources give it.
  - A sentence that cannot be understood, or a stray fragment.

  `notes`: at most three, the most valuable first, each the smallest change that mends such a fault: a clause or one
  short sentence, and where you can, something of less worth to cut for it. Begin each with the exact heading of the one
  section to change and a colon, and say what to do, with no ids, in under 60 words. Only the sections so named are
  written again.

  `missing`: at most three questions, each standing alone, that only more research could answer and without which the
  report fails the user. Leave out those in `unknown`.

  `score`, from 1 to 10:
  - 9 or 10: ready. It has none of those faults, and you have no notes.
  - 5 to 8: the facts suffice, but it has a fault that your notes would mend.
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
