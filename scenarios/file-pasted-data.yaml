about: The data is in the body of the mail.
mails:
  - from: Pam Usher <pam.usher@fabrikam.example>
    subject: Tenure codes
    text: |
      Please keep this with our Technology material:

      FH,freehold
      LH,leasehold
      CH,commonhold
    recorded:
      - tool: store_source_material
        groupId: technology
        text: |-
          FH,freehold
          LH,leasehold
          CH,commonhold
expect:
  stored:
    technology: [Email text.txt]
