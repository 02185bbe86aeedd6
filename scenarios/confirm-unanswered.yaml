about: Nobody answers the question, so nothing changes.
mails:
  - from: Eli Strand <eli.strand@fabrikam.example>
    subject: Please add fern.doyle@fabrikam.example
    text: |
      For the Technology working group, as the subject says.
    recorded:
      - tool: add_participants
        participants: [fern.doyle@fabrikam.example]
        groupIds: [technology]
answers:
  confirmation: []
expect:
  ending: unanswered
  questions: 1
