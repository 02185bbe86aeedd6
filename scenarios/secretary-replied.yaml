about: A person replies from the mailbox. The request is listed, not cancelled.
mails:
  - from: Vik Anand <vik.anand@fabrikam.example>
    subject: Willa
    secretaryReplies: Thanks Vik, I will see to it after lunch.
    text: |
      Please add willa.cross@fabrikam.example to Technology.
    recorded:
      - tool: add_participants
        participants: [willa.cross@fabrikam.example]
        groupIds: [technology]
expect:
  ending: with_person
