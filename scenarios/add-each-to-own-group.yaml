about: Two people go to different groups, in one call.
members:
  quin.abara@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Quin Abara <quin.abara@fabrikam.example>
    subject: Two joiners
    text: |
      Please add rhea.stone@fabrikam.example to Technology.
      Please add sven.dahl@fabrikam.example to Finance and Banking.
    recorded:
      - tool: add_participants
        participants:
          - rhea.stone@fabrikam.example | technology
          - sven.dahl@fabrikam.example | finance-and-banking
expect:
  added:
    technology: [rhea.stone@fabrikam.example]
    finance-and-banking: [sven.dahl@fabrikam.example]
