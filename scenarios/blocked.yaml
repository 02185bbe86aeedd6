about: A member cannot reach Teams from work.
mails:
  - from: Tam Gault <tam.gault@fabrikam.example>
    subject: Cannot get in
    text: |
      Our IT department blocks guest access to Teams. What can I do?
    recorded:
      - tool: reply_access_guidance
expect:
  told: security rules
