about: The text gives only the first name of the person in Cc.
mails:
  - from: Zola Finch <zola.finch@fabrikam.example>
    subject: One more from us
    cc: Arlo Webb <arlo.webb@fabrikam.example>
    text: |
      Can you add Arlo to Technology? He is in copy.
    recorded:
      - tool: add_participants
        participants: [Arlo Webb <arlo.webb@fabrikam.example>]
        groupIds: [technology]
expect:
  added:
    technology: [arlo.webb@fabrikam.example]
