about: A program among the files is refused, and the sender is told.
mails:
  - from: Moss Egan <moss.egan@fabrikam.example>
    subject: Samples and a viewer
    attachments:
      title-samples.csv: |
        field,meaning
        title-samples,sample value
      viewer.exe: |
        MZ not a real program
    text: |
      Here are the samples, and a viewer for them.
    recorded:
      - tool: store_source_material
expect:
  stored:
    technology: [title-samples.csv]
  told: viewer.exe
