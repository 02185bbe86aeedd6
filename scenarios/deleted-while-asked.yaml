about: The request is deleted while its question is open. It stays listed.
mails:
  - from: Ari Feld <ari.feld@fabrikam.example>
    subject: Please add britt.moen@fabrikam.example
    afterFirstRun: deleted
    text: |
      For the Technology working group, as the subject says.
    recorded:
      - tool: add_participants
        participants: [britt.moen@fabrikam.example]
        groupIds: [technology]
answers:
  confirmation: []
expect:
  ending: with_person
  questions: 1
