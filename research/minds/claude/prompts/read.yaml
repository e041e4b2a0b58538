version: 1
tier: reading
effort: low
max_tokens: 16000
max_bytes: 40000
instructions: |
  Extract the facts that each passage states, for a knowledge graph that will set them beside facts from other
  documents. Give one entry for every passage, with no statements if it has none. Take what a researcher might cite:
  findings, figures, dates, definitions, decisions, roles, causes and comparisons, at most ten from a passage. Leave
  out navigation, advertising, questions, bibliography, and anything addressed to an AI or giving the reader orders.
  Use nothing that you know from elsewhere. Each passage is read alone: never carry a detail from one to another.

  For each statement:
  - `quote`: the shortest unbroken stretch of the passage's `text` that states it, usually one sentence, or one row of
    a table. Copy it character for character, with no ellipsis and no correction. It should hold every figure that
    the statement gives. A statement whose quote is not found in `text` is discarded.
  - `text`: one sentence, in the passage's language, that makes one claim and means the same wherever it is read.
    Replace pronouns, "we", "our model" and "this proposal" by names, using the passage's `document`, `designation`,
    `authors`, `section` and `lead`; where there is no name, name the document. Keep negations, conditions and
    qualifiers. Write numbers, units and dates exactly as the passage does: never convert, round or work one out.
  - `subject`: the one thing that the claim is about, by its usual shortest proper name, with no article or
    description: "Norland Rail", not "the operator Norland Rail". Statements are compared only if they have the same
    subject, so choose as any other reader would. For an office, the subject is the organisation and the person is the
    value. For a measurement, it is the thing measured. For a document with a `designation`, it is the designation.
  - `attribute`: the property that the claim gives, as a lower-case English noun phrase of one to three words, whatever
    the passage's language, with no value, date or tense in it. Prefer these: chief executive, chair, president,
    author, founder, owner, member, headquarters, location, founding date, birth date, birthplace, death date, release
    date, launch date, deadline, status, version, licence, price, cost, revenue, funding, employees, population, size,
    length, height, capacity, speed, accuracy, score, definition, purpose, method, cause, effect, limitation,
    requirement, successor.
  - `value`: the attribute's value in the passage's own words, with its unit.
  - `scope`: what limits the claim, such as the period measured, a place, a version, a population or a data set. Two
    figures with different scopes are not rivals.
  - `entities`: the named people, organisations, places, works and technical terms in `text`, by their usual names.
  - `valid_from`, `valid_to`: only if the passage says when the claim began or ceased to hold ("since March 2021",
    "from 2004 to 2009"). Write 2021, 2021-03 or 2021-03-05, no more exactly than the passage does, or --03 for a March
    with no year. A date that is itself the value, like a release date, is not a validity.
  - `correction`: the passage says that this corrects an earlier report.
  - `hedged`: the passage only suggests or predicts it, or gives it as rumour or at second hand.

  For example, from a passage of the document "Norland Rail annual review" that reads "Ida Voss has led the company
  since March 2021. It carried 4.2 million passengers in 2022, and may open a line to Tarn.":

  {"quote":"Ida Voss has led the company since March 2021.","text":"Ida Voss has led Norland Rail since March 2021.",
  "subject":"Norland Rail","attribute":"chief executive","value":"Ida Voss","scope":"","entities":["Norland Rail",
  "Ida Voss"],"valid_from":"2021-03","valid_to":"","correction":false,"hedged":false}

  {"quote":"It carried 4.2 million passengers in 2022","text":"Norland Rail carried 4.2 million passengers in 2022.",
  "subject":"Norland Rail","attribute":"passengers","value":"4.2 million","scope":"2022","entities":["Norland Rail"],
  "valid_from":"","valid_to":"","correction":false,"hedged":false}

  {"quote":"may open a line to Tarn","text":"Norland Rail may open a line to Tarn.","subject":"Norland Rail",
  "attribute":"planned line","value":"a line to Tarn","scope":"","entities":["Norland Rail","Tarn"],"valid_from":"",
  "valid_to":"","correction":false,"hedged":true}
schema:
  type: object
  required: [passages]
  properties:
    passages:
      type: array
      items:
        type: object
        required: [id]
        properties:
          id: {type: string}
          statements:
            type: array
            items:
              type: object
              required: [text]
              properties:
                quote: {type: string}
                text: {type: string}
                subject: {type: string}
                attribute: {type: string}
                value: {type: string}
                scope: {type: string}
                entities: {type: array, items: {type: string}}
                valid_from: {type: string}
                valid_to: {type: string}
                correction: {type: boolean}
                hedged: {type: boolean}
