about: A second mail corrects one of two addresses, and does not repeat the other.
mails:
  - from: Runa Eide <runa.eide@fabrikam.example>
    subject: Two more
    text: |
      Please add amy.sorel@fabrikam.example and bob.quill@fabrikam.example to Technology.
    recorded:
      - tool: add_participants
        participants: [amy.sorel@fabrikam.example]
        groupIds: [technology]
  - text: |
      Sorry, Bob is robert.quill@fabrikam.example
    recorded:
      - tool: add_participants
        participants: [robert.quill@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [amy.sorel@fabrikam.example, robert.quill@fabrikam.example]
  questions: 1
