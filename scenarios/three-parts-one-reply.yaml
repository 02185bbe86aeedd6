about: One mail adds a person, sends a file and reports a block. It gets one reply.
mails:
  - from: Remy Blanc <remy.blanc@fabrikam.example>
    subject: Several things
    attachments:
      survey-terms.csv: |
        field,meaning
        survey-terms,sample value
    text: |
      Please add sol.iversen@fabrikam.example to Technology.

      Our firewall blocks SharePoint, so I attach our terms here.
    recorded:
      - tool: add_participants
        participants: [sol.iversen@fabrikam.example]
        groupIds: [technology]
        more: true
      - tool: store_source_material
        groupId: technology
        more: true
      - tool: reply_access_guidance
expect:
  added:
    technology: [sol.iversen@fabrikam.example]
  stored:
    technology: [survey-terms.csv]
  told: [Added to the Technology, survey-terms.csv, security rules]
