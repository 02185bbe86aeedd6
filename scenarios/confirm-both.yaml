about: The request says both, and names neither group.
members:
  abel.roche@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Abel Roche <abel.roche@fabrikam.example>
    subject: Bex
    text: |
      Please add bex.hale@fabrikam.example to both of my groups.
    recorded:
      - tool: add_participants
        participants: [bex.hale@fabrikam.example]
        groupIds: [technology, finance-and-banking]
answers:
  group:
    text: |
      1 and 2
    recorded:
      - tool: add_participants
        participants: [bex.hale@fabrikam.example]
        groupIds: [technology, finance-and-banking]
expect:
  added:
    technology: [bex.hale@fabrikam.example]
    finance-and-banking: [bex.hale@fabrikam.example]
  questions: 1
