about: The correction comes after the wrong person was added, so a person must remove them.
mails:
  - from: Tove Aske <tove.aske@fabrikam.example>
    subject: Oli
    text: |
      Please add oli.brandt@fabrikam.example to Technology.
    recorded:
      - tool: add_participants
        participants: [oli.brandt@fabrikam.example]
        groupIds: [technology]
  - later: true
    text: |
      Sorry, wrong Oli! I meant oliver.stroud@fabrikam.example, for Technology.
    recorded:
      - tool: add_participants
        participants: [oliver.stroud@fabrikam.example]
        groupIds: [technology]
        more: true
      - tool: close_message
        reason: manual_review
        note: Oli Brandt was added by mistake and should be removed.
expect:
  added:
    technology: [oli.brandt@fabrikam.example, oliver.stroud@fabrikam.example]
  ending: with_person
  told: [A person will look]
