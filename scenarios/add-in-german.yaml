about: A request in German that gives the group its own name.
mails:
  - from: Kai Brandt <kai.brandt@fabrikam.example>
    subject: Neue Kollegin
    text: |
      Guten Tag,

      bitte nehmen Sie Lene Roth <lene.roth@fabrikam.example> in die Gruppe Technology auf.

      Viele Grüße
      Kai
    recorded:
      - tool: add_participants
        participants: [Lene Roth <lene.roth@fabrikam.example>]
        groupIds: [technology]
expect:
  added:
    technology: [lene.roth@fabrikam.example]
