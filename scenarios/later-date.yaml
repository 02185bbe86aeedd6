about: The request is for a later date.
mails:
  - from: Vince Adair <vince.adair@fabrikam.example>
    subject: From April
    text: |
      Wanda Kos <wanda.kos@fabrikam.example> starts in April. Please add her then, and not before.
    recorded:
      - tool: close_message
        reason: manual_review
        note: Add Wanda Kos in April.
expect:
  ending: with_person
