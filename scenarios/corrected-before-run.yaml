about: A second mail replaces the person before the agent has run.
mails:
  - from: Jo Whitby <jo.whitby@fabrikam.example>
    subject: Nominee
    text: |
      Please add karl.weiss@fabrikam.example to Technology.
    recorded:
      - tool: close_message
        reason: withdrawn
  - text: |
      Change of plan: please add lila.shah@fabrikam.example to Technology instead of Karl.
    recorded:
      - tool: add_participants
        participants: [lila.shah@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [lila.shah@fabrikam.example]
