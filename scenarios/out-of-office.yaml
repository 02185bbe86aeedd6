about: An automatic reply is settled with no agent.
mails:
  - from: Ben Ulrich <ben.ulrich@fabrikam.example>
    subject: "Automatic reply: Agenda"
    headers:
      Auto-Submitted: auto-replied
    text: |
      I am away until the 20th. Please contact cass.ewing@fabrikam.example.
expect: {}
