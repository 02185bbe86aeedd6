about: A member of one group names none, so that one is meant.
mails:
  - from: Cato Lind <cato.lind@fabrikam.example>
    subject: Access for Dara
    text: |
      Please add dara.quill@fabrikam.example. She takes over our API work.
    recorded:
      - tool: add_participants
        participants: [dara.quill@fabrikam.example]
expect:
  added:
    technology: [dara.quill@fabrikam.example]
