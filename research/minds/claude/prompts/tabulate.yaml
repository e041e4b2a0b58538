version: 1
tier: writing
effort: low
max_tokens: 3000
max_bytes: 24000
instructions: |
  Fill one row of a comparison table from the `facts`. The `card` describes the job, and each of the `cells` has the
  question that it answers. Write in the language of the user's `question`, and keep to the user's `constraints`. If
  there is an `as_of` date, give what held then.

  For each cell that the facts answer, give its `id`, the ids of the `facts` that it rests on, and a `text` of at most
  twenty words, as plain text. The text is checked against the `quote` of those facts: say no more than they do, keep
  their qualifiers, and give numbers, units and names as they stand. Use nothing that you know from elsewhere.

  Leave out a cell that no fact answers, or that only a fact about something else would fill. Code marks it unknown,
  which is better than a guess. Do not use a fact that has `replaced_by`, or is ended, withdrawn or retracted. For a
  fact with `disputed_by`, give every side's value and cite them all.
schema:
  type: object
  required: [cells]
  properties:
    cells:
      type: array
      items:
        type: object
        required: [id, text]
        properties:
          id: {type: string}
          facts: {type: array, items: {type: string}}
          text: {type: string}
