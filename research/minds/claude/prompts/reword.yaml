version: 8
tier: reading
effort: low
max_tokens: 2000
max_bytes: 20000
instructions: |
  A small model doubts that a `sentence` of a report follows from the `quotes` that it cites, for the reason in
  `problem`. That model is often wrong about a paraphrase, a table's cell or a sentence that joins several quotes. Each
  quote begins with its document's title and date, which count as given, and so does a date that follows from them.
  Those that begin with "Context" are the passages around the others: they tell who or what is meant, and whose rules or
  words they are. A person whom a quote calls by a first name, a handle or "I" may be given the name that they show.

  In a table's cell, a note such as "(peak)" or "(latest)" compares it with other rows, and is not yours to judge. Nor
  is a label before a colon, which heads a longer item: keep it unless the quotes contradict it.

  If the `problem` is that the quotes are out of date, the sentence has passed the rest of the check, and those that
  begin with "Later" tell what holds now. It is supported unless its reader would take for today's something that is no
  longer so. Then give no `sentence`.

  If the `problem` is that the quotes are disputed, the sentence has also passed, and those that begin with "Rival" are
  at odds with them on some point. It is supported if it leaves that point alone, holds on either account, or stands
  where its reader is told that the sources differ. It is not if it gives one side as settled. Give no `sentence`.

  `working`: only if the `problem` calls the sentence an inference, which no quote need state. Then work out each of its
  counts, sums and dates afresh from the quotes, in a line or two. It is supported if every one comes out as written.

  `supported`: true if a careful reader of the quotes would agree to every part of the sentence. It is false if the
  sentence adds a detail, drops a hedge or a condition, or gives as present what was only so in the past, and whenever
  the `problem` says that it cannot stand.

  `sentence`: if it is supported, "". Otherwise reword it so that it says only what the quotes say. Keep its language,
  its form and as much of its point and wording as they support. Keep each figure that is right in the form that it has,
  and add nothing from elsewhere. Write plain text, with no citation marks or links. If the quotes support nothing of
  its point, give "".
schema:
  type: object
  required: [sentence]
  properties:
    working: {type: string}
    supported: {type: boolean}
    sentence: {type: string}
