about: The unknown domain turns out to be a mail provider, so there is no folder.
mails:
  - from: Gwen Tudor <gwen.tudor@fabrikam.example>
    subject: A freelancer
    text: |
      Please add hiro.endo@postbox.example to Technology.
    recorded:
      - tool: add_participants
        participants: [hiro.endo@postbox.example]
        groupIds: [technology]
operator:
  - domain: postbox.example
    is: generic
expect:
  added:
    technology: [hiro.endo@postbox.example]
  teamOnly: [hiro.endo@postbox.example]
