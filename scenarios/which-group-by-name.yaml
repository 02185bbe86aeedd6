about: A member of two groups names neither, and answers with a name.
members:
  ros.keane@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Ros Keane <ros.keane@fabrikam.example>
    subject: Saul
    text: |
      Please add saul.benes@fabrikam.example.
    recorded:
      - tool: add_participants
        participants: [saul.benes@fabrikam.example]
answers:
  group:
    text: |
      Technology
    recorded:
      - tool: add_participants
        participants: [saul.benes@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [saul.benes@fabrikam.example]
  questions: 1
