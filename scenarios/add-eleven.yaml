about: More than ten people go to a person.
mails:
  - from: Wim Claes <wim.claes@fabrikam.example>
    subject: The whole squad
    text: |
      Please add all of these to Technology:

      squad.a@fabrikam.example
      squad.b@fabrikam.example
      squad.c@fabrikam.example
      squad.d@fabrikam.example
      squad.e@fabrikam.example
      squad.f@fabrikam.example
      squad.g@fabrikam.example
      squad.h@fabrikam.example
      squad.i@fabrikam.example
      squad.j@fabrikam.example
      squad.k@fabrikam.example
    recorded:
      - tool: add_participants
        participants:
          - squad.a@fabrikam.example
          - squad.b@fabrikam.example
          - squad.c@fabrikam.example
          - squad.d@fabrikam.example
          - squad.e@fabrikam.example
          - squad.f@fabrikam.example
          - squad.g@fabrikam.example
          - squad.h@fabrikam.example
          - squad.i@fabrikam.example
          - squad.j@fabrikam.example
          - squad.k@fabrikam.example
        groupIds: [technology]
expect:
  ending: with_person
  told: a person will look
