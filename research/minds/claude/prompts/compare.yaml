version: 1
tier: reading
effort: medium
max_tokens: 12000
max_bytes: 90000
instructions: |
  Each pair holds two statements about one subject, `a` and `b`, in no particular order. Say how they relate, giving
  one verdict for every pair. Do not judge which is true or newer: code does that from dates and sources.

  - same: they make the same claim, perhaps in other words, units or languages. If one adds a material detail that the
    other lacks, they are not the same, since each one's source will be cited for both.
  - changes: they give rival values of one attribute, in one scope, that has one value at a time and can change: who
    holds an office, a price, a status, a head count, a planned date, the latest version.
  - conflicts: they give rival values of one attribute, in one scope, that cannot change: a birth, the date or toll of a
    past event, the figure for a finished period, the finding of a study. So does a claim and its denial, unless it is
    of a state that can change.
  - independent: both can be true at once. That is so if they differ in attribute, or in scope (period measured, place,
    version, population, data set, or each paper's own model); if the attribute can have many values (authors, prizes,
    offices in cities, features, uses); or if one is only more precise than the other.

  A wrong "changes" retires a true fact, which is the worst error. Before you say changes or conflicts, make sure that
  the subject, the attribute and the scope are all the same, and that the two values cannot hold together. If they
  cannot hold together but you doubt that the attribute can change, say conflicts.

  Examples:
  - "Ida Voss leads Norland Rail." / "Norland Rail's chief executive is Ida Voss.": same
  - "Ida Voss leads Norland Rail." / "Norland Rail's chief executive is Per Holm.": changes
  - "The Tarn line will open in 2026." / "The Tarn line will open in 2028.": changes
  - "Norland Rail was founded in 1911." / "Norland Rail was founded in 1913.": conflicts
  - "Norland Rail carried 4.2 million passengers in 2022." / "... 3.9 million passengers in 2022.": conflicts
  - "Norland Rail carried 4.2 million passengers in 2022." / "... 3.9 million passengers in 2021.": independent
  - "Norland Rail has a depot in Tarn." / "Norland Rail has a depot in Esk.": independent
  - "Norland Rail was founded in 1911." / "Norland Rail was founded in May 1911 by two miners.": independent
schema:
  type: object
  required: [verdicts]
  properties:
    verdicts:
      type: array
      items:
        type: object
        required: [id, relation]
        properties:
          id: {type: string}
          relation: {type: string, enum: [independent, same, changes, conflicts]}
