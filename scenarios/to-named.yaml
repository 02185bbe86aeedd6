about: The address is in To, and the text names the person.
mails:
  - from: Bea Lomax <bea.lomax@fabrikam.example>
    subject: Cyril joining
    to: inbox@contoso.example, Cyril Nash <cyril.nash@fabrikam.example>
    text: |
      Please add Cyril Nash to the Technology working group.
    recorded:
      - tool: add_participants
        participants: [Cyril Nash <cyril.nash@fabrikam.example>]
        groupIds: [technology]
expect:
  added:
    technology: [cyril.nash@fabrikam.example]
