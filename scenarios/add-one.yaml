about: A member names one colleague and the group.
mails:
  - from: Alma Reyes <alma.reyes@fabrikam.example>
    subject: New starter
    text: |
      Morning,

      Could you put Bram Oster <bram.oster@fabrikam.example> on the Technology working group?

      Alma
    recorded:
      - tool: add_participants
        participants: [Bram Oster <bram.oster@fabrikam.example>]
        groupIds: [technology]
expect:
  added:
    technology: [bram.oster@fabrikam.example]
  told: Added to the Technology
