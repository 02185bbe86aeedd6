about: The request is for a group that has no workspace yet.
mails:
  - from: June Pardo <june.pardo@fabrikam.example>
    subject: Conveyancing
    text: |
      Please add kofi.addo@fabrikam.example to Conveyancing.
    recorded:
      - tool: add_participants
        participants: [kofi.addo@fabrikam.example]
        groupIds: [conveyancing]
expect:
  ending: with_person
