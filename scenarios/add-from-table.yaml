about: Three people from two companies, in a table.
mails:
  - from: Edda Voss <edda.voss@fabrikam.example>
    subject: Our delegates
    html: |
      <p>Please add these three to Technology.</p>
      <table>
      <tr><td>Finn Aldo</td><td>finn.aldo@fabrikam.example</td></tr>
      <tr><td>Gita Rao</td><td>gita.rao@northwind.example</td></tr>
      <tr><td>Hugo Benn</td><td>hugo.benn@northwind.example</td></tr>
      </table>
    recorded:
      - tool: add_participants
        participants:
          - Finn Aldo <finn.aldo@fabrikam.example>
          - Gita Rao <gita.rao@northwind.example>
          - Hugo Benn <hugo.benn@northwind.example>
        groupIds: [technology]
expect:
  added:
    technology: [finn.aldo@fabrikam.example, gita.rao@northwind.example, hugo.benn@northwind.example]
