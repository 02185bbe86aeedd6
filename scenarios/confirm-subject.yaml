about: The address is only in the subject.
mails:
  - from: Faye Orr <faye.orr@fabrikam.example>
    subject: Please add gus.tarn@fabrikam.example
    text: |
      For the Technology working group, as the subject says.
    recorded:
      - tool: add_participants
        participants: [gus.tarn@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [gus.tarn@fabrikam.example]
  questions: 1
