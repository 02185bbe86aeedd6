name: Contract Oversight
summary: See which contracts need attention, with the numbers behind it.
description: >-
  For contract managers, HR and site admins. Checks the health of contracts, reconciles booked days against
  their targets, finds missing contract data, and saves a reconciliation when you confirm it. It cannot book
  or remove days, or edit a contract. To book your own days, use Contract Calendar.
accentColor: "#3B45AA"
starters:
  - title: What needs attention?
    text: Which of my contracts need my attention, and why?
  - title: Reconcile days
    text: Reconcile the booked days on my contracts.
  - title: Over target
    text: Which contracts are over target, and since when?
  - title: Missing data
    text: Which contracts have missing data, and who manages them?
  - title: By vendor
    text: List my contracts by vendor, with the days used and left.
skills:
  - contract-health-check
  - contract-days-reconciliation
  - contract-data-audit
searchesDocuments: true
