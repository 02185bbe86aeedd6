about: The operator changes a decision, and the change is carried out.
mails:
  - from: Ilan Mazor <ilan.mazor@fabrikam.example>
    subject: Our auditor
    text: |
      Please add jade.soong@litware.example to Technology.
    recorded:
      - tool: add_participants
        participants: [jade.soong@litware.example]
        groupIds: [technology]
operator:
  - domain: litware.example
    is: generic
  - domain: litware.example
    is: company
expect:
  added:
    technology: [jade.soong@litware.example]
