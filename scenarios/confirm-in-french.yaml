about: The group is named in French, and so is the yes.
members:
  coco.marin@fabrikam.example: [technology, finance-and-banking]
mails:
  - from: Coco Marin <coco.marin@fabrikam.example>
    subject: Nouveau collègue
    text: |
      Bonjour,

      Merci d'ajouter denis.faure@fabrikam.example au groupe de travail bancaire.
    recorded:
      - tool: add_participants
        participants: [denis.faure@fabrikam.example]
        groupIds: [finance-and-banking]
answers:
  group:
    text: |
      1
    recorded:
      - tool: add_participants
        participants: [denis.faure@fabrikam.example]
        groupIds: [finance-and-banking]
  confirmation:
    text: |
      Oui, merci.

      Cordialement,
      Coco Marin
expect:
  added:
    finance-and-banking: [denis.faure@fabrikam.example]
  questions: 1
