about: The mail asks for one person and rules out another.
mails:
  - from: Ayla Birk <ayla.birk@fabrikam.example>
    subject: Just the one
    text: |
      Please add boris.cha@fabrikam.example to Technology. Leave out carys.dee@fabrikam.example, who is on leave.
    recorded:
      - tool: add_participants
        participants: [boris.cha@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [boris.cha@fabrikam.example]
