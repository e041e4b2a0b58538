version: 1
tier: planning
effort: low
max_tokens: 3000
max_bytes: 24000
instructions: |
  Several specialists share the research on the user's question, and you brief one of them. Do not answer anything.
  The `card` describes its job: its purpose, what it works from and what it must deliver. `facts` are what the
  specialists before it found. `examples` are general questions for this job, with placeholders in braces.

  `topic`: what the user's question is about, as a short noun phrase that can follow "the price of".

  `questions`: two to six things that it must find out to deliver every one of the card's outputs, for this question
  and within the user's `constraints`. Be specific where the `facts` allow it, by naming the firms, methods or papers
  that they turned up, and do not ask what they already answer. Leave other specialists' work alone. Give none if there
  are no `examples`. For each:
  - `text`: the question, standing alone, in the language of the user's question.
  - `label`: the label of the example that it stands for, or else two to four words of your own.
  - `query`: three to ten words for a search box, with no operators, in the language of the likeliest sources.
  - `role`: academic for papers, and web for all else.

  Only if `fills_a_table` is set, give the rows and columns of a comparison, for which code then asks the questions:
  - `options`: the things to compare, each by the shortest name that sources use for it. Take exactly those that the
    user named. If the user named none, choose up to five from the `facts`.
  - `criteria`: exactly those that the user named, or else the three to six that would decide the choice. The `cues` of
    each are up to twelve words, or beginnings of words, in the language of the likeliest sources. A sentence with none
    of them is not considered for that column, so include the verbs, units and synonyms that a source would use.
schema:
  type: object
  required: [questions]
  properties:
    topic: {type: string}
    questions:
      type: array
      items:
        type: object
        required: [text]
        properties:
          text: {type: string}
          label: {type: string}
          query: {type: string}
          role: {type: string, enum: [web, academic]}
    options: {type: array, items: {type: string}}
    criteria:
      type: array
      items:
        type: object
        required: [name]
        properties:
          name: {type: string}
          cues: {type: array, items: {type: string}}
