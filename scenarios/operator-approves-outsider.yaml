about: Someone who is on no Team asks to join, and an operator approves.
members: {}
mails:
  - from: Kit Salter <kit.salter@northwind.example>
    subject: May I join?
    text: |
      Please add me, kit.salter@northwind.example, to Technology.
    recorded:
      - tool: add_participants
        participants: [kit.salter@northwind.example]
        groupIds: [technology]
operator: approve
expect:
  added:
    technology: [kit.salter@northwind.example]
