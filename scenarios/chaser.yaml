about: A reminder arrives before the agent has run.
mails:
  - from: Max Toller <max.toller@fabrikam.example>
    subject: Nell
    text: |
      Please add nell.byrne@fabrikam.example to Technology.
    recorded:
      - tool: add_participants
        participants: [nell.byrne@fabrikam.example]
        groupIds: [technology]
  - text: |
      Any news on this?
    recorded:
      - tool: close_message
        reason: unrelated
expect:
  added:
    technology: [nell.byrne@fabrikam.example]
