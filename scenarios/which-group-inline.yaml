about: The answer is typed between the quoted lines.
members:
  ximena.paz@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Ximena Paz <ximena.paz@fabrikam.example>
    subject: Yann
    text: |
      Please add yann.morel@fabrikam.example.
    recorded:
      - tool: add_participants
        participants: [yann.morel@fabrikam.example]
answers:
  group:
    text: |
      On Tue, 12 Jan 2027 at 11:30, Working groups <inbox@contoso.example> wrote:
      > Which working group is your request for?

      Technology

      > Nothing has been changed yet.
    recorded:
      - tool: add_participants
        participants: [yann.morel@fabrikam.example]
        groupIds: [technology]
expect:
  added:
    technology: [yann.morel@fabrikam.example]
  questions: 1
