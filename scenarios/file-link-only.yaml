about: A link comes in place of a file. The sender is asked for the file.
mails:
  - from: Obi Nwosu <obi.nwosu@fabrikam.example>
    subject: Our glossary
    text: |
      The glossary for Technology is here: https://files.fabrikam.example/s/glossary
    recorded:
      - tool: store_source_material
        groupId: technology
answers:
  file:
    attachments:
      glossary.csv: |
        field,meaning
        glossary,sample value
    text: |
      Attached this time.
    recorded:
      - tool: store_source_material
        groupId: technology
expect:
  stored:
    technology: [glossary.csv]
  questions: 1
  told: file itself
