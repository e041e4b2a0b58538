version: 1
tier: writing
effort: low
max_tokens: 4000
max_bytes: 30000
instructions: |
  Outline a report that answers the user's question within their constraints. Let the structure come from what was
  found: group the facts by the themes that a reader needs, in the order in which they are best understood. Do not just
  repeat the list of questions. The facts shown are the best of each question's; its others follow it to its section.

  A direct answer is written separately and comes first, and the sources and open questions are listed by code, so give
  no introduction, summary, conclusion or references. Give at most `max_sections` sections, and fewer if there are few
  facts: a section needs about three. Where the question compares things, give the comparison a section of its own.

  For each section:
  - `heading`: a few words in the language of the question, with no number or markup. It names the theme, and makes
    no claim.
  - `questions`: the ids of the questions that it answers. Every question belongs to some section.
  - `facts`: the ids of the facts that it should use. Put a fact in one section only.

  If there are `review_notes` on an earlier draft, keep the `earlier_headings` word for word, except where the notes
  call for another structure.
schema:
  type: object
  required: [sections]
  properties:
    sections:
      type: array
      items:
        type: object
        required: [heading]
        properties:
          heading: {type: string}
          questions: {type: array, items: {type: string}}
          facts: {type: array, items: {type: string}}
