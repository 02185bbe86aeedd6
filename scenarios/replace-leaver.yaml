about: One person joins, and a person must see to the one who left.
members:
  omar.bello@fabrikam.example: [technology]
  paul.ferry@fabrikam.example: [technology]
mails:
  - from: Omar Bello <omar.bello@fabrikam.example>
    subject: Change of delegate
    text: |
      Paul Ferry (paul.ferry@fabrikam.example) has left us. Please add rina.kato@fabrikam.example to Technology in his place.
    recorded:
      - tool: add_participants
        participants: [rina.kato@fabrikam.example]
        groupIds: [technology]
        more: true
      - tool: close_message
        reason: manual_review
        note: Paul Ferry has left and should be removed.
expect:
  added:
    technology: [rina.kato@fabrikam.example]
  ending: with_person
  told: [Added to the Technology, A person will look]
