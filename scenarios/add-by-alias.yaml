about: The group is named by one of its aliases.
members:
  milo.dunn@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Milo Dunn <milo.dunn@fabrikam.example>
    subject: Lending colleague
    text: |
      Please add nia.okoro@fabrikam.example to the mortgages group.
    recorded:
      - tool: add_participants
        participants: [nia.okoro@fabrikam.example]
        groupIds: [finance-and-banking]
expect:
  added:
    finance-and-banking: [nia.okoro@fabrikam.example]
