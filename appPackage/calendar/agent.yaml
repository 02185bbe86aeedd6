name: Contract Calendar
summary: Book your working days and see what is left on your contracts.
description: >-
  For contractors. Books and removes your own on-site and off-site days, and shows your calendar, the public
  holidays and the days left on each contract. It cannot change a contract or book for someone else. For
  reconciliation, health checks and data audits, use Contract Oversight.
accentColor: "#0F766E"
starters:
  - title: Days left
    text: How many days do I have left, and when do they run out?
  - title: Book next week
    text: Book next week, Monday and Tuesday on site and the rest remote.
  - title: Same again
    text: Book this week the same as last week.
  - title: Approved?
    text: Has my manager signed off last month?
  - title: Book a half day
    text: Book tomorrow as an off-site half day.
  - title: This month
    text: Show my calendar for this month.
  - title: Totals for my invoice
    text: How many days and hours did I book last month?
  - title: Forgotten days
    text: Which working days did I forget to book last month?
  - title: Remove a day
    text: Remove my booking for next Friday.
  - title: Public holidays
    text: Which public holidays fall in the next three months?
