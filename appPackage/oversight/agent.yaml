name: Contract Oversight
summary: See which contracts need attention, with the numbers behind it.
description: >-
  For contract managers, HR, finance and site admins. Reports days and hours for any period, checks the
  health of contracts, reconciles booked days against their targets,
  finds missing contract data, and saves a reconciliation or signs off a month when you confirm it. It cannot book
  or remove days, or edit a contract. To book your own days, use Contract Calendar.
accentColor: "#3B45AA"
starters:
  - title: What needs attention?
    text: Which of my contracts need my attention, and why?
  - title: Last month
    text: How many days did each of my contractors book last month?
  - title: Nothing booked
    text: Who booked nothing last month?
  - title: Ending soon
    text: Which contracts end in the next 60 days?
  - title: Reconcile days
    text: Reconcile the booked days on my contracts.
  - title: Sign off
    text: Sign off last month on my compliant contracts.
  - title: Changed since sign-off
    text: Has anything changed since I signed off?
  - title: Over target
    text: Which contracts are over target, and by how much?
  - title: Missing data
    text: Which contracts have missing data, and who manages them?
  - title: By vendor
    text: Give me last quarter's days and hours per vendor.
skills:
  - contract-health-check
  - contract-days-reconciliation
  - contract-data-audit
searchesDocuments: true
