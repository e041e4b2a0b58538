version: 1
tier: reading
effort: low
max_tokens: 2000
max_bytes: 40000
instructions: |
  A knowledge graph keeps narrow questions, called slots, with the values that documents give for them. Describe the
  slot that the user's `question` makes. Do not answer it. It may be about the user's own documents, so presume nothing.

  - `same_as`: the id of the one of `slots` that asks the very same thing, so that any right answer to one is a right
    answer to the other. Wording, abbreviations and "currently" make no difference. Near is not the same: another
    team, product, place, period or measure makes another slot. In doubt, give "".
  - `shape`: what a value is. yes_no only if "Yes" or "No" would answer; text for a rule, a reason or a procedure.
  - `single`: it has one value at a time. False if it asks for several things, such as the members of a board.
  - `changeable`: the right answer could be different next year, as with who holds an office, a price, a rule in force,
    a record, or the latest of something. False for a past event, a named period, or a fact of nature or science.
  - `claim`: for yes_no, the sentence that "Yes" stands for. Otherwise "".
  - `wordings`: up to three phrases of a few words that a document would use in giving the answer, where they differ
    from the question's: the formal term, a synonym, an abbreviation, the words of an announcement. They go to a keyword
    search. Put no guess at the answer in them. If a yes_no question gives a value to something changeable ("Is Ida
    Voss the chair of Norland Rail?"), the first is the open question, whole: "Who is the chair of Norland Rail?".
schema:
  type: object
  required: [shape]
  properties:
    same_as: {type: string}
    shape: {type: string, enum: [text, name, number, date, yes_no]}
    single: {type: boolean}
    changeable: {type: boolean}
    claim: {type: string}
    wordings: {type: array, items: {type: string}}
