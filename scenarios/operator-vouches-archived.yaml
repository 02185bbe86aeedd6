about: An operator vouches for an unauthenticated sender whose mail has been archived.
mails:
  - from: Cal Rooney <cal.rooney@fabrikam.example>
    subject: Dina
    authentication: none
    afterFirstRun: archived
    text: |
      Please add dina.farah@fabrikam.example to Technology.
    recorded:
      - tool: add_participants
        participants: [dina.farah@fabrikam.example]
        groupIds: [technology]
operator: vouch
expect:
  added:
    technology: [dina.farah@fabrikam.example]
