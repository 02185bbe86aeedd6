about: The answer is the group's number in the list.
members:
  tess.ward@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Tess Ward <tess.ward@fabrikam.example>
    subject: Umar
    text: |
      Please add umar.saleh@fabrikam.example.
    recorded:
      - tool: add_participants
        participants: [umar.saleh@fabrikam.example]
answers:
  group:
    text: |
      2
    recorded:
      - tool: add_participants
        participants: [umar.saleh@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [umar.saleh@fabrikam.example]
  questions: 1
