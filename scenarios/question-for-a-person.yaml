about: A question that no tool answers.
mails:
  - from: Uma Pillai <uma.pillai@fabrikam.example>
    subject: Next meeting
    text: |
      Will the March session be in Leeds or online?
    recorded:
      - tool: close_message
        reason: manual_review
        note: Asks where the March session is.
expect:
  ending: with_person
  told: a person will look
