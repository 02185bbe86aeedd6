about: The model passes no group, while the text speaks of another one.
mails:
  - from: Nils Ek <nils.ek@fabrikam.example>
    subject: Opal
    text: |
      Please add opal.reid@fabrikam.example to the valuers' committee.
    recorded:
      - tool: add_participants
        participants: [opal.reid@fabrikam.example]
answers:
  group:
    text: |
      Surveying and Valuation
    recorded:
      - tool: add_participants
        participants: [opal.reid@fabrikam.example]
        groupIds: [surveying-and-valuation]
expect:
  ending: with_person
  questions: 1
  told: Which working group
