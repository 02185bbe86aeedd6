about: The colleague is on the Team already.
members:
  ines.holt@fabrikam.example: [technology]
  joss.marek@fabrikam.example: [technology]
mails:
  - from: Ines Holt <ines.holt@fabrikam.example>
    subject: Is Joss on the list?
    text: |
      Please add joss.marek@fabrikam.example to Technology if he is missing.
    recorded:
      - tool: add_participants
        participants: [joss.marek@fabrikam.example]
        groupIds: [technology]
expect:
  told: Already a member
