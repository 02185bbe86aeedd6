about: The address is in quoted text.
mails:
  - from: Jem Coyle <jem.coyle@fabrikam.example>
    subject: "RE: Our nominee"
    text: |
      Agreed, please add him to Technology.

      On Tue, 12 Jan 2027 at 10:02, Kira Wolfe <kira.wolfe@fabrikam.example> wrote:
      > I would put forward lars.eng@fabrikam.example.
    recorded:
      - tool: add_participants
        participants: [lars.eng@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [lars.eng@fabrikam.example]
  questions: 1
