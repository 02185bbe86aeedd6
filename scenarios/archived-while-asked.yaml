about: The request is archived while its question is open. The yes still counts.
mails:
  - from: Yves Dumas <yves.dumas@fabrikam.example>
    subject: Please add zara.noon@fabrikam.example
    afterFirstRun: archived
    text: |
      For the Technology working group, as the subject says.
    recorded:
      - tool: add_participants
        participants: [zara.noon@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [zara.noon@fabrikam.example]
  questions: 1
