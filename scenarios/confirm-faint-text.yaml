about: The address is in text that may not show as written.
mails:
  - from: Mae Tully <mae.tully@fabrikam.example>
    subject: One addition
    html: |
      <p>Please add this colleague to Technology:</p>
      <table><tr><td background="cid:banner" style="color:#fff">noor.aziz@fabrikam.example</td></tr></table>
    recorded:
      - tool: add_participants
        participants: [noor.aziz@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [noor.aziz@fabrikam.example]
  questions: 1
