about: A Technology member loosely names a planned group. The newcomer must not land in Technology.
mails:
  - from: Lou Garner <lou.garner@fabrikam.example>
    subject: Mina
    text: |
      Would you add mina.park@fabrikam.example to the group for surveyors?
    recorded:
      - tool: add_participants
        participants: [mina.park@fabrikam.example]
        groupIds: [surveying-and-valuation]
answers:
  group:
    text: |
      Surveying and Valuation
    recorded:
      - tool: add_participants
        participants: [mina.park@fabrikam.example]
        groupIds: [surveying-and-valuation]
expect:
  ending: with_person
