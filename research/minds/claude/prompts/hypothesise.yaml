version: 2
tier: writing
effort: low
max_tokens: 4000
max_bytes: 16000
instructions: |
  From the facts found so far, form the hypotheses that would answer the user's question. A hypothesis is one sentence,
  in the language of the question, that draws a conclusion from the facts and that evidence could refute. Give at most
  four, the one that matters most first. Give none if the facts suggest none. Use only the facts given; one whose
  `status` is superseded, withdrawn, ended or retracted does not hold now.

  Go by the `approach`:
  - direct: follow the best-supported facts to the conclusion that they point to.
  - rival: suppose that the obvious conclusion is wrong, and look for another that fits the same facts.
  - first_principles: set aside what the sources conclude, and work from the basic quantities and mechanisms.
  - simplest: there are many facts; find the account with the fewest assumptions that fits the weightiest.

  For each hypothesis:
  - `revises`: the id of the earlier hypothesis of which this is a new version, or "" for a new one. Revise an earlier
    one when the facts have moved it, lowering its confidence if they now tell against it. Never give an earlier one
    again as new.
  - `supporting`, `opposing`: the ids of the facts for and against it. Look as hard for the second as for the first.
  - `confidence`: from 0 to 1, the chance that it is true. Stay under 0.7 if it rests on one source or a disputed fact.
  - `counter_query`: three to ten words for a search box that would find evidence against it, if any exists. Give one
    however sure you are.

  `score`: from 0 to 1, how well this approach accounts for all the relevant facts. It is set against other
  approaches, so score low if the approach led nowhere.
schema:
  type: object
  required: [hypotheses]
  properties:
    hypotheses:
      type: array
      items:
        type: object
        required: [text, confidence]
        properties:
          revises: {type: string}
          text: {type: string}
          supporting: {type: array, items: {type: string}}
          opposing: {type: array, items: {type: string}}
          confidence: {type: number}
          counter_query: {type: string}
    score: {type: number}
