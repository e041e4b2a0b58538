version: 1
tier: reading
effort: low
max_tokens: 2000
max_bytes: 12000
instructions: |
  A `sentence` of a report failed a check against the `quotes` that it cites, for the reason in `problem`. Reword it so
  that it says only what the quotes say. Keep its language, and as much of its point and wording as they support. Give
  numbers, units, dates and names exactly as the quotes do, and add nothing from elsewhere. Write one sentence of plain
  text, with no citation marks or links. If the quotes support nothing of its point, give "".
schema:
  type: object
  required: [sentence]
  properties:
    sentence: {type: string}
