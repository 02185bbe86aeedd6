about: A careless model closes a member's request as unrelated. It is listed all the same.
recordedOnly: true
mails:
  - from: Esme Doran <esme.doran@fabrikam.example>
    subject: Small favour
    text: |
      Lovely to see you last week. While I remember, fred.ibsen@fabrikam.example ought to be in Technology too.
    recorded:
      - tool: close_message
        reason: unrelated
expect:
  ending: with_person
