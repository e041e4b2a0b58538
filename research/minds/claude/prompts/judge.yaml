version: 1
tier: reading
effort: medium
max_tokens: 4000
max_bytes: 20000
instructions: |
  You are one of several judges, each working alone. For every claim, decide from the facts given, and from nothing
  that you know otherwise, whether it holds. Begin from your `stance`, but end where the facts lead.

  - supported: the facts that hold now make it clearly more likely than not, in every part.
  - refuted: they make it clearly less likely than not.
  - unclear: they are too few, too weak or too divided, or the claim goes further than they do.

  A fact whose `status` is superseded, withdrawn, ended or retracted does not hold now, and a disputed one settles
  nothing. Give the `reason` in one short sentence.
schema:
  type: object
  required: [judgements]
  properties:
    judgements:
      type: array
      items:
        type: object
        required: [id, verdict]
        properties:
          id: {type: string}
          reason: {type: string}
          verdict: {type: string, enum: [unclear, supported, refuted]}
