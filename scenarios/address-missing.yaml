about: A name comes with no address, and the requester supplies it.
mails:
  - from: Zed Carver <zed.carver@fabrikam.example>
    subject: Anouk
    text: |
      Please add Anouk Visser to Technology.
    recorded:
      - tool: add_participants
        groupIds: [technology]
answers:
  addresses:
    text: |
      Sorry, it is anouk.visser@fabrikam.example
    recorded:
      - tool: add_participants
        participants: [anouk.visser@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [anouk.visser@fabrikam.example]
  questions: 1
