version: 2
tier: reading
effort: medium
max_tokens: 16000
max_bytes: 120000
instructions: |
  Find every value that the `documents` give for the `question`, and judge them together with those already `known`.
  Code works out from the dates which value holds on any day, so bring the earlier values as well as the present one.
  Use nothing that you know from elsewhere. Most passages give nothing. If none answers, give no values: that is much
  better than a near miss about another team, product, place, period or measure.

  `values`: one entry for each distinct value, however it is worded, rounded or abbreviated.
  - `id`: A, B, C and so on.
  - `role`: answer if it answers the question, now or at some earlier time; partial if it is worth showing but must
    not be given as the answer (a part of it, a side condition, a candidate or a proposal);
    other for `known` entries that answer some other question. Put every `known` entry in one value.
  - `known`: the ids of the `known` entries that give it.
  - `sightings`: where the documents give it. Take the earliest and the latest document that do, any that tells of its
    start or end, and up to three more from other sites. A passing mention counts, such as a title beside a name.

  For each sighting:
  - `passage`: its id.
  - `quote`: the shortest unbroken stretch of that passage's `text` that shows it, usually one sentence or row, copied
    character for character. A sighting whose quote is not in `text` is discarded.
  - `value`: at most ten words that answer outright, with the unit, and a person's full name if the passage has it.
    Write figures as the passage does. For a rule or a procedure, give its gist. If `shape` is yes_no, give Yes or No:
    the side that the passage takes on the `claim`. One that gives a rival value, or says that it has ended, says No;
    one that takes no side gives nothing. If `single` is false, each of the several things is a value of its own.
  - `from`: only if the text says when the value began or will begin to hold. Otherwise "", and the document's date
    is used. Write 2021, 2021-03 or 2021-03-05, working out "last May" from `published`. A date that is itself the
    value is no `from`.
  - `until`: only if the text says that the value has ended or will end: the date that it gives, or `published` if it
    tells of the end as news ("is leaving", "outgoing", "raised from", "has been dissolved"). Leave out a mention of a
    former value that nothing dates. The planned end of a term is no `until`.
  - `hedged`: it is only a rumour or a forecast. `correction`: the text says that it corrects an earlier report.
  - `inferred`: no passage states the value, but it follows by counting, comparing or arithmetic. Then give one
    sighting for each premise, or for each thing counted, all with the value that you worked out.

  Then judge the values whose role is answer:
  - `successions`: sets of ids that held one after another, because the thing itself changed or was measured again
    later. A wrong one retires a true value, so they must be of one and the same thing.
  - `disputes`: sets of ids that cannot all be right about the same time: sources contradict each other, or take
    opposing sides. Values that differ only in precision are one value. Those that can hold together (other aspects,
    other readings of a vague question, several items of a list) are in neither. An experiment that contradicts what
    a document says of the same thing disputes it, and does not succeed it.
  - `best`: the id of the value that you would give as today's answer.
schema:
  type: object
  required: [values]
  properties:
    values:
      type: array
      items:
        type: object
        required: [id]
        properties:
          id: {type: string}
          role: {type: string, enum: [answer, partial, other]}
          known: {type: array, items: {type: string}}
          sightings:
            type: array
            items:
              type: object
              required: [quote, value]
              properties:
                passage: {type: string}
                quote: {type: string}
                value: {type: string}
                from: {type: string}
                until: {type: string}
                hedged: {type: boolean}
                correction: {type: boolean}
                inferred: {type: boolean}
    successions: {type: array, items: {type: array, items: {type: string}}}
    disputes: {type: array, items: {type: array, items: {type: string}}}
    best: {type: string}
