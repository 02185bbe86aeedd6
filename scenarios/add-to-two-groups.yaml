about: One person joins both groups, each named.
members:
  orla.penn@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Orla Penn <orla.penn@fabrikam.example>
    subject: Piet for two groups
    text: |
      Please add piet.smit@fabrikam.example to Technology and to Finance and Banking.
    recorded:
      - tool: add_participants
        participants: [piet.smit@fabrikam.example]
        groupIds: [technology, finance-and-banking]
expect:
  added:
    technology: [piet.smit@fabrikam.example]
    finance-and-banking: [piet.smit@fabrikam.example]
