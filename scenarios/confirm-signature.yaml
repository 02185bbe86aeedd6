about: The address is only in the signature.
mails:
  - from: Otto Frey <otto.frey@fabrikam.example>
    subject: My assistant
    text: |
      Please add my assistant to Technology.

      Kind regards,
      Otto Frey
      Head of Platforms
      Assistant: pia.lund@fabrikam.example
    recorded:
      - tool: add_participants
        participants: [pia.lund@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [pia.lund@fabrikam.example]
  questions: 1
