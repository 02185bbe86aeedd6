about: A member of two groups sends a file and names neither.
members:
  nora.esposito@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Nora Esposito <nora.esposito@fabrikam.example>
    subject: Rates
    attachments:
      rate-codes.csv: |
        field,meaning
        rate-codes,sample value
    text: |
      Our code list is attached.
    recorded:
      - tool: store_source_material
answers:
  group:
    text: |
      Finance and Banking
    recorded:
      - tool: store_source_material
        groupId: finance-and-banking
expect:
  stored:
    finance-and-banking: [rate-codes.csv]
  questions: 1
