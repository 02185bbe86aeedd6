about: A second address is only mentioned.
mails:
  - from: Tova Berg <tova.berg@fabrikam.example>
    subject: Ulf to join
    text: |
      Please add ulf.norr@fabrikam.example to Technology.

      Our invoices still go to vera.kade@fabrikam.example.
    recorded:
      - tool: add_participants
        participants: [ulf.norr@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [ulf.norr@fabrikam.example]
