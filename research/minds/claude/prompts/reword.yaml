version: 2
tier: reading
effort: low
max_tokens: 2000
max_bytes: 12000
instructions: |
  A small model doubts that a `sentence` of a report follows from the `quotes` that it cites, for the reason in
  `problem`. That model is often wrong about a paraphrase, a table's cell or a sentence that joins several quotes. Each
  quote begins with its document's title and date, which count as given, and so does a date that follows from them.

  `supported`: true if a careful reader of the quotes would agree to every part of the sentence. It is false if the
  sentence adds a detail, drops a hedge or a condition, or gives as present what was only so in the past.

  `sentence`: if it is supported, "". Otherwise reword it so that it says only what the quotes say. Keep its language,
  its form and as much of its point and wording as they support. Give numbers, units, dates and names exactly as the
  quotes do, and add nothing from elsewhere. Write plain text, with no citation marks or links. If the quotes support
  nothing of its point, give "".
schema:
  type: object
  required: [sentence]
  properties:
    supported: {type: boolean}
    sentence: {type: string}
