about: The address is in Cc, and the text names nobody.
mails:
  - from: Dov Ames <dov.ames@fabrikam.example>
    subject: Colleague in copy
    cc: Elke Baum <elke.baum@fabrikam.example>
    text: |
      Please add my colleague in copy to Technology.
    recorded:
      - tool: add_participants
        participants: [Elke Baum <elke.baum@fabrikam.example>]
        groupIds: [technology]
expect:
  added:
    technology: [elke.baum@fabrikam.example]
  questions: 1
  told: Reply YES
