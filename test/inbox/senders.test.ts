import { describe, expect, test } from "vitest";
import { authenticate } from "../../domain/inbox/authentication.ts";
import { automationOf, weakSignalOf } from "../../domain/inbox/automated.ts";
import { headersOf } from "../../domain/inbox/message.ts";

function envelope(lines: string[]) {
  const fields = lines.map((line) => ({
    name: line.split(":")[0]!,
    value: line.slice(line.indexOf(":") + 1),
  }));
  const headers = headersOf(fields);
  const first = (name: string) => headers.get(name)?.[0]?.trim();
  const from = { address: first("from") ?? "ann@a.example", name: "" };
  return { from, headers, subject: first("subject") ?? "Hello", preview: first("preview") ?? "" };
}

describe("authentication", () => {
  const TRUST = { ownDomains: ["own.example"], trustedSealers: ["gateway.example"] };
  const results = (value: string) => `Authentication-Results: ${value}`;
  const PASS =
    "spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=a.example;dmarc=pass action=none header.from=a.example;compauth=pass reason=100";
  const INTERNAL = "X-MS-Exchange-Organization-AuthAs: Internal";

  test.each([
    ["pass", [results(PASS)]],
    ["pass", [results(`mx.example; ${PASS.toUpperCase()}`)]],
    ["pass", [results("dmarc=bestguesspass header.from=a.example; compauth=pass")]],
    ["pass", ["From: staff@own.example", INTERNAL, results("dkim=none; dmarc=none header.from=own.example")]],
    ["fail", [results("spf=pass; dmarc=fail header.from=a.example")]],
    ["fail", [results("dmarc=pass header.from=a.example; compauth=fail")]],
    ["fail", [results("dmarc=pass header.from=a.example.evil.example")]],
    ["fail", ["From: staff@own.example", INTERNAL, results("dmarc=fail header.from=own.example")]],
    ["none", []],
    ["none", [results("spf=none; dmarc=none header.from=a.example; compauth=fail reason=001")]],
    ["none", ["From: staff@own.example", INTERNAL, results("dmarc=none; compauth=fail")]],
    ["none", [INTERNAL]],
    ["none", [results("spf=pass; dkim=pass; dmarc=none header.from=a.example")]],
    ["none", [results("dmarc=bestguesspass header.from=a.example; compauth=softpass")]],
    ["none", [results(PASS), results(PASS)]],
    ["none", [`Authentication-Results-Original: ${PASS}`, `ARC-Authentication-Results: ${PASS}`]],
    ["none", [results("spf=none (x; dmarc=pass header.from=a.example ;)")]],
    ["none", [results('spf=none smtp.mailfrom="x;dmarc=pass header.from=a.example ;"@evil.example')]],
    ["none", [results("spf=none smtp.helo=x;dmarc=pass header.from=a.example ;dmarc=none")]],
    ["none", ["From: eve@evil.example, ann@a.example", results(PASS)]],
    ["none", ["From: ann@a.example", "From: eve@evil.example", results(PASS)]],
  ])("%s: %j", (expected, lines) => expect(authenticate(envelope(lines), TRUST)).toBe(expected));

  const OVERRIDDEN = results(
    "spf=fail; dkim=fail; dmarc=fail header.from=a.example; compauth=pass reason=130",
  );
  const seal = (at: number, sealer: string, dmarc = "dmarc=pass (policy=reject) header.from=a.example") => [
    `ARC-Seal: i=${at}; a=rsa-sha256; s=one;\r\n d=${sealer}; cv=none; b=d2VsbA==`,
    `ARC-Authentication-Results: i=${at}; relay.${sealer}; spf=pass; ${dmarc}`,
  ];
  const GATEWAY = seal(1, "gateway.example");

  test.each([
    ["pass", "a trusted gateway saw a pass", [OVERRIDDEN, ...GATEWAY]],
    ["pass", "Exchange sealed it again", [OVERRIDDEN, ...seal(2, "microsoft.com", "dmarc=fail"), ...GATEWAY]],
    [
      "pass",
      "the sender sealed it first",
      [OVERRIDDEN, ...seal(2, "gateway.example"), ...seal(1, "a.example")],
    ],
    ["none", "there is no seal", [OVERRIDDEN]],
    ["none", "the gateway is not configured", [OVERRIDDEN, ...seal(1, "other.example")]],
    ["none", "the gateway saw no DMARC", [OVERRIDDEN, ...seal(1, "gateway.example", "dmarc=none")]],
    ["none", "another server had it afterwards", [OVERRIDDEN, ...seal(2, "evil.example"), ...GATEWAY]],
    [
      "none",
      "a seal is out of sequence",
      [OVERRIDDEN, ...seal(1, "other.example"), ...seal(9, "gateway.example")],
    ],
    ["none", "a record is repeated", [OVERRIDDEN, GATEWAY[1]!, ...seal(1, "gateway.example", "dmarc=fail")]],
    [
      "fail",
      "the gateway saw a failure",
      [OVERRIDDEN, ...seal(2, "gateway.example", "dmarc=fail"), ...GATEWAY],
    ],
    [
      "fail",
      "it passed for another domain",
      [OVERRIDDEN, ...seal(1, "gateway.example", "dmarc=pass header.from=b.example")],
    ],
    [
      "fail",
      "Exchange did not accept the seal",
      [results("dmarc=fail; compauth=fail reason=000"), ...GATEWAY],
    ],
    [
      "fail",
      "the sender wrote the override",
      [results("spf=none smtp.helo=x;compauth=pass reason=130 ;dmarc=fail;compauth=fail"), ...GATEWAY],
    ],
  ])("%s behind a gateway when %s", (expected, _when, lines) => {
    expect(authenticate(envelope(lines), TRUST)).toBe(expected);
  });
});

describe("automated mail", () => {
  test.each([
    ["own", ["From: inbox@own.example"]],
    ["report", ["Content-Type: multipart/report; report-type=delivery-status"]],
    ["bounce", ["From: mailer-daemon@a.example"]],
    ["bounce", ["Return-Path: <>"]],
    ["auto_reply", ["Auto-Submitted: auto-replied", "X-Zendesk-From-Account-Id: 1"]],
    ["auto_reply", ["Subject: Automatic reply: Hello", "Auto-Submitted: auto-generated"]],
    ["auto_reply", ["Subject: Automatic reply: Hello", "X-Auto-Response-Suppress: All"]],
    ["bulk", ["Precedence: bulk", "Auto-Submitted: auto-generated"]],
    ["notification", ["Auto-Submitted: auto-generated"]],
  ])("%s: %j", (kind, lines) => expect(automationOf(envelope(lines), ["inbox@own.example"])).toBe(kind));

  test.each([
    ["bounce", true, ["From: postmaster@a.example"]],
    ["auto_reply", true, ["Subject: Automatic reply: Hello"]],
    ["auto_reply", true, ["Subject: Réponse automatique : Bonjour"]],
    ["auto_reply", true, ["Subject: Automatische Antwort: Hallo"]],
    ["auto_reply", true, ["Subject: Auto-Reply: Hello", "List-Id: <team.a.example>"]],
    ["bulk", true, ["Precedence: bulk"]],
    ["bulk", false, ["Precedence: bulk", "List-Id: <team.a.example>"]],
    ["bulk", false, ["List-Unsubscribe: <https://a.example/u>"]],
    ["notification", true, ["From: do-not-reply@a.example"]],
    ["notification", true, ["From: notifications@a.example"]],
    ["notification", true, ["Subject: Out of Office: Hello", "X-Auto-Response-Suppress: All"]],
    ["notification", true, ["Subject: Read: our response", "Content-Type: application/ms-tnef"]],
  ])("a weak signal of %s (may be an automatic reply: %s): %j", (kind, mayBeAutoReply, lines) => {
    expect(automationOf(envelope(lines), [])).toBeUndefined();
    expect(weakSignalOf(envelope(lines))).toEqual({ kind, mayBeAutoReply });
  });

  test.each([
    [["From: info@a.example"]],
    [["From: support@a.example", "Auto-Submitted: no"]],
    [["From: news@a.example"]],
    [["From: bruno.reply@a.example"]],
    [["X-Auto-Response-Suppress: DR, OOF, AutoReply", "X-Mailer: Microsoft Outlook 16.0"]],
    [["X-MS-Exchange-Inbox-Rules-Loop: ann@a.example"]],
    [["Feedback-ID: i1234:Fastmail"]],
    [["Return-Path: <bounces+1@mail.a.example>", "Feedback-ID: 1:ses", "X-Auto-Response-Suppress: All"]],
    [["X-Mailer: Zendesk Mailer", "Auto-Submitted: auto-generated", "X-Auto-Response-Suppress: All"]],
    [["X-ServiceNow-Generated: true", "Precedence: bulk", "Auto-Submitted: auto-generated"]],
    [["Precedence: list", "List-Id: <team.a.example>", "List-Post: <mailto:team@a.example>"]],
    [["From: postmaster@a.example", "User-Agent: Mozilla Thunderbird"]],
    [["Subject: Out of office: please add my cover", "Preview: I am out of the office next week"]],
    [["Subject: RE: Automatic reply: Hello"]],
    [["Subject: Automated valuation response: sample data"]],
    [["Subject: Automation responsibilities: please add Jo"]],
    [["Subject: Auto finance response: attached"]],
    [["From: mailer.n@a.example"]],
    [["List-Unsubscribe: <https://a.example/u>", "X-Mailer: Microsoft Outlook 16.0"]],
    [["Feedback-ID: i1234:Fastmail", "Preview: Do not reply to this address, as I am leaving"]],
    [["Auto-Submitted: auto-forwarded"]],
    [["Auto-Submitted: auto-generated", "Resent-From: <old@own.example>"]],
    [
      [
        "Auto-Submitted: auto-generated",
        "X-MS-Exchange-Inbox-Rules-Loop: bo@a.example",
        "Subject: FW: Hello",
      ],
    ],
    [["Subject: FW: Undeliverable: Invitation"]],
    [["Subject: Read: our response to the draft"]],
    [["Subject: Automated valuation models: response to the draft"]],
  ])("a person may have written %j", (lines) =>
    expect(automationOf(envelope(lines), []) ?? weakSignalOf(envelope(lines))).toBeUndefined(),
  );
});
