# The model that runs the inbox agent, and what "gatehouse inbox preflight" checks.
# To use another model, write a manifest of your own and name it in automation.harness.
model: gpt-5.6-sol
reasoning: high
roles: [triager, resolver, executor, responder, auditor]
gates:
  - content_firewall
  - requester_authority
  - group_resolution
  - plan_validation
  - precondition_readback
  - bounded_execution
  - postcondition_readback
  - ai_disclosure
  - reply_and_checkpoint
schedule:
  cron: "0 10,17 * * 1-5"
  timeZone: Europe/London
