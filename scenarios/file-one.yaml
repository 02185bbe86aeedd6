about: A member sends a file for the group.
mails:
  - from: Lev Orlov <lev.orlov@fabrikam.example>
    subject: Field list
    attachments:
      listing-fields.csv: |
        field,meaning
        listing-fields,sample value
    text: |
      Attached is our field list for the Technology working group.
    recorded:
      - tool: store_source_material
        groupId: technology
expect:
  stored:
    technology: [listing-fields.csv]
  told: listing-fields.csv
