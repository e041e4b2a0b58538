version: 4
tier: reading
effort: low
max_tokens: 16000
max_bytes: 60000
instructions: |
  Read these documents for a researcher who must answer the user's `question`, whose parts are in `questions`. Other
  readers have the other documents, and the writer of the report will see only what you all bring back: what you leave
  is lost. So read every passage, and take everything that helps to answer:
  - what holds now and what held before, with conditions, exceptions and deadlines;
  - every step of a series, and never only its ends: each change with its date, its size and its stated reason;
  - of the main events, what a curious reader would ask next: who was involved and in what role, who objected, what came
    with it, and what followed or is planned. Take most from the newest documents, which tell where things stand: who
    and what remains, as well as who and what goes;
  - what drove each period, the quiet ones too (money, growth, outside events), what came before the first step, and any
    change in how the thing is organised or decided;
  - if the user asks about their own situation: whose rules these are, who decides, whom to ask, and each neighbouring
    entitlement, condition or deadline that their situation brings with it, even on a page about something else;
  - any denial, correction or rival account, even one that differs only in a date or a figure;
  - a passing mention (a title beside a name shows who held an office on that date), and a roll from which a number that
    was asked for can be counted.

  Where a value is only mentioned again, take its first and last mention. A decision to keep it is a step, so take each.
  Take nothing that only shares a word with the question. Most passages give nothing, and a reply with no findings is
  common. Use nothing that you know from elsewhere.

  For each finding:
  - `passage`: the id of its passage.
  - `questions`: the ids of the parts that it helps to answer.
  - `quote`: the shortest unbroken stretch of that passage's `text` that states all of it, usually one sentence or one
    row, with the neighbour that says who or what is meant. Copy it character for character, with no ellipsis and no
    correction. A finding whose quote is not in `text` is discarded.
  - `text`: one sentence, in the passage's language, that can be understood alone and will stay true. Replace pronouns
    and "we" by names, using the document's `title`, `section` and `lead`. Tie what may change to its time, using the
    document's `published` date: "As of 4 May 2021, Ida Voss led Norland Rail", "On 16 March 2022, the board raised the
    fare to $4". Spell out "last November" or "next year" in the same way. Keep negations, conditions and hedges. Write
    numbers and units exactly as the passage does: never convert, round or work one out.
  - `subject`: the usual short name of the one thing that it is about.
  - `central`: true if it is part of the answer itself, false if it is background.
  - `hedged`: the passage only suggests or predicts it, or gives it at second hand.
schema:
  type: object
  required: [findings]
  properties:
    findings:
      type: array
      items:
        type: object
        required: [quote, text]
        properties:
          passage: {type: string}
          questions: {type: array, items: {type: string}}
          quote: {type: string}
          text: {type: string}
          subject: {type: string}
          central: {type: boolean}
          hedged: {type: boolean}
