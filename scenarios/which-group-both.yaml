about: "The answer is one word: both."
members:
  val.ortiz@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Val Ortiz <val.ortiz@fabrikam.example>
    subject: Wyn
    text: |
      Please add wyn.parry@fabrikam.example.
    recorded:
      - tool: add_participants
        participants: [wyn.parry@fabrikam.example]
answers:
  group:
    text: |
      Both, please.
    recorded:
      - tool: add_participants
        participants: [wyn.parry@fabrikam.example]
        groupIds: [technology, finance-and-banking]
expect:
  added:
    technology: [wyn.parry@fabrikam.example]
    finance-and-banking: [wyn.parry@fabrikam.example]
  questions: 1
