about: A stranger's sales mail.
members: {}
mails:
  - from: Dex Malloy <dex.malloy@leadfarm.example>
    subject: Grow your membership
    text: |
      We help associations double their reach. Shall we talk on Thursday?
    recorded:
      - tool: close_message
        reason: unrelated
expect: {}
