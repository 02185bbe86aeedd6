about: The withdrawal comes after the person was added.
mails:
  - from: Hal Innes <hal.innes@fabrikam.example>
    subject: Ida
    text: |
      Please add ida.falk@fabrikam.example to Technology.
    recorded:
      - tool: add_participants
        participants: [ida.falk@fabrikam.example]
        groupIds: [technology]
  - later: true
    text: |
      I was too quick. Please cancel that request.
    recorded:
      - tool: close_message
        reason: withdrawn
expect:
  added:
    technology: [ida.falk@fabrikam.example]
  ending: with_person
