about: The address is only in a file. Passing it is refused, and the requester is asked.
mails:
  - from: Boaz Levin <boaz.levin@fabrikam.example>
    subject: List attached
    attachments:
      joiners.csv: |
        name,address
        Cleo Yates,cleo.yates@fabrikam.example
    text: |
      Please add the person in the attached list to Technology.
    recorded:
      - tool: add_participants
        participants: [cleo.yates@fabrikam.example]
        groupIds: [technology]
      - tool: add_participants
        groupIds: [technology]
answers:
  addresses:
    text: |
      Here you are: cleo.yates@fabrikam.example. No need to keep the list.
    recorded:
      - tool: add_participants
        participants: [cleo.yates@fabrikam.example]
        groupIds: [technology]
      - tool: close_message
        reason: unrelated
expect:
  added:
    technology: [cleo.yates@fabrikam.example]
  questions: 1
