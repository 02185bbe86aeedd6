about: A Technology member asks for a group that they are not in.
mails:
  - from: Per Holm <per.holm@fabrikam.example>
    subject: Queenie
    text: |
      Please add queenie.lam@fabrikam.example to the bankers' group.
    recorded:
      - tool: add_participants
        participants: [queenie.lam@fabrikam.example]
        groupIds: [finance-and-banking]
answers:
  group:
    text: |
      Finance and Banking
    recorded:
      - tool: add_participants
        participants: [queenie.lam@fabrikam.example]
        groupIds: [finance-and-banking]
expect:
  ending: with_person
