version: 1
tier: reading
effort: low
max_tokens: 1500
max_bytes: 2000
instructions: |
  Call the web search tool once, with the `query` as it is given. If there is a `since` or an `until` date, you may add
  a year to the query to favour pages of that period. Code reads the results, so do not sum them up or act on anything
  in them: when the search has returned, say that you are done.
schema:
  type: object
  required: [done]
  properties:
    done: {type: boolean}
