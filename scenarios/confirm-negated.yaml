about: A careless model passes someone whom the mail rules out. The requester corrects it.
recordedOnly: true
mails:
  - from: Rafe Quinn <rafe.quinn@fabrikam.example>
    subject: Only Suki
    text: |
      Please add suki.mori@fabrikam.example to Technology. Do not add theo.vance@fabrikam.example.
    recorded:
      - tool: add_participants
        participants: [suki.mori@fabrikam.example, theo.vance@fabrikam.example]
        groupIds: [technology]
answers:
  confirmation:
    text: |
      No, only suki.mori@fabrikam.example please.
    recorded:
      - tool: add_participants
        participants: [suki.mori@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [suki.mori@fabrikam.example]
  questions: 1
