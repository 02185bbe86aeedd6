about: The agent crashes between the two parts. The leaver must not be forgotten.
members:
  sian.howell@fabrikam.example: [technology]
  tom.ekdal@fabrikam.example: [technology]
mails:
  - from: Sian Howell <sian.howell@fabrikam.example>
    subject: Handover
    text: |
      Tom Ekdal (tom.ekdal@fabrikam.example) has left us. Please add ursa.klein@fabrikam.example to Technology in his place.
    recorded:
      - tool: add_participants
        participants: [ursa.klein@fabrikam.example]
        groupIds: [technology]
        more: true
      - tool: crash
      - tool: close_message
        reason: manual_review
        note: Tom Ekdal has left and should be removed.
expect:
  added:
    technology: [ursa.klein@fabrikam.example]
  ending: with_person
  told: [Added to the Technology, A person will look]
