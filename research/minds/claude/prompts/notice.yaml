version: 1
tier: reading
effort: low
max_tokens: 16000
max_bytes: 60000
instructions: |
  A knowledge graph keeps narrow questions, called slots, so that a newer document's value retires an older one's. Find
  in these `documents` each value of something that has one value at a time and that a later document could change: who
  holds an office or a seat, a price, a rate, a limit, a status, a head count, a planned date, the latest version, the
  tool or supplier in use. Leave out past events, findings, opinions, lists, and what is named only in passing and
  would interest nobody. Use nothing that you know from elsewhere.

  Give one entry for each such thing.
  - `slot`: the id of the one of `slots` that asks for this very thing, however it is worded or abbreviated there. Near
    is not the same: another team, firm, product or place is another slot, and so is a namesake. A wrong match retires
    a true value, so in doubt give "".
  - `question`: if no slot fits, a new one: a short question in the present tense that names its subject in full and
    holds no value, date or pronoun, such as "Who is the chief executive of Norland Rail?". If the document does not
    show whose "the CEO" or "our rate" is, leave the thing out.
  - `shape`: what a value is.
  - `sightings`: every passage that gives a value for it, earlier values too.

  For each sighting:
  - `passage`: its id.
  - `quote`: the shortest unbroken stretch of that passage's `text` that shows it, copied character for character.
  - `value`: a few words, with the unit, or a person's full name. Write figures as the passage does.
  - `same_as`: if this is, however worded, one of the slot's `values` or the `value` of an earlier sighting, that
    wording exactly. Otherwise "". Of two wordings that you do not tie together, the later retires the earlier.
  - `from`: only if the text says when it began or will begin to hold. Write 2021, 2021-03 or 2021-03-05, working out
    "last May" from `published`. A date that is itself the value is no `from`.
  - `until`: only if the text says that it has ended or will end: the date that it gives, or `published` if it tells
    of the end as news ("is leaving", "raised from", "has been dissolved"). Leave out a mention of a former value that
    nothing dates.
  - `hedged`: it is only a rumour, a proposal or a forecast. `correction`: it corrects an earlier report.
schema:
  type: object
  required: [entries]
  properties:
    entries:
      type: array
      items:
        type: object
        required: [sightings]
        properties:
          slot: {type: string}
          question: {type: string}
          shape: {type: string, enum: [text, name, number, date]}
          sightings:
            type: array
            items:
              type: object
              required: [quote, value]
              properties:
                passage: {type: string}
                quote: {type: string}
                value: {type: string}
                same_as: {type: string}
                from: {type: string}
                until: {type: string}
                hedged: {type: boolean}
                correction: {type: boolean}
