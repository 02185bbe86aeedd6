about: A newcomer's company is unknown, and the mail is archived. The operator's decision makes the folder.
mails:
  - from: Eve Lisle <eve.lisle@fabrikam.example>
    subject: Our consultant
    afterFirstRun: archived
    text: |
      Please add fitz.adler@tailspin.example to Technology.
    recorded:
      - tool: add_participants
        participants: [fitz.adler@tailspin.example]
        groupIds: [technology]
operator:
  - domain: tailspin.example
    is: company
expect:
  added:
    technology: [fitz.adler@tailspin.example]
