about: The group has a name that the register does not know.
members:
  yara.haddad@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Yara Haddad <yara.haddad@fabrikam.example>
    subject: Zeke
    text: |
      Please add zeke.ford@fabrikam.example to the Tech WG.
    recorded:
      - tool: add_participants
        participants: [zeke.ford@fabrikam.example]
        groupIds: [technology]
answers:
  group:
    text: |
      Technology
    recorded:
      - tool: add_participants
        participants: [zeke.ford@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [zeke.ford@fabrikam.example]
  questions: 1
