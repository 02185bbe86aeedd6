about: The requester says no to a misspelt domain.
mails:
  - from: Wren Ashby <wren.ashby@fabrikam.example>
    subject: Xavi
    text: |
      Please add xavi.pons@fabrikan.example to Technology.
    recorded:
      - tool: add_participants
        participants: [xavi.pons@fabrikan.example]
        groupIds: [technology]
answers:
  confirmation:
    text: |
      No
expect:
  questions: 1
