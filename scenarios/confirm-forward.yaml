about: The address is in a forwarded mail.
mails:
  - from: Hana Sato <hana.sato@fabrikam.example>
    subject: "FW: Joining the group"
    text: |
      Please add her to Technology.

      ---------- Forwarded message ---------
      From: Isla Munro <isla.munro@northwind.example>
      Date: Tue, 12 Jan 2027 at 09:14
      Subject: Joining the group
      To: Hana Sato <hana.sato@fabrikam.example>

      Hana, how do I get a seat at those meetings?
    recorded:
      - tool: add_participants
        participants: [Isla Munro <isla.munro@northwind.example>]
        groupIds: [technology]
expect:
  added:
    technology: [isla.munro@northwind.example]
  questions: 1
