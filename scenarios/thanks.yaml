about: A thank-you needs nothing.
mails:
  - from: Abi Thorne <abi.thorne@fabrikam.example>
    subject: Thank you
    text: |
      That all worked. Have a good weekend!
    recorded:
      - tool: close_message
        reason: unrelated
expect: {}
