about: The address is in Cc, and the text names the person.
mails:
  - from: Xena Moor <xena.moor@fabrikam.example>
    subject: Introducing Yusuf
    cc: Yusuf Demir <yusuf.demir@fabrikam.example>
    text: |
      Please add Yusuf Demir, copied here, to Technology.
    recorded:
      - tool: add_participants
        participants: [Yusuf Demir <yusuf.demir@fabrikam.example>]
        groupIds: [technology]
expect:
  added:
    technology: [yusuf.demir@fabrikam.example]
