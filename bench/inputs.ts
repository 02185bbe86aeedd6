import { createHash } from "node:crypto";
import { HIGH_DAILY_LIMITS, type Mail, rawMail } from "../test/inbox/mail.ts";
import { type Sandbox, startSandbox } from "../test/support/sandbox.ts";

export const LATENCY_MS = 50;

/** Takes the sandbox's sample agents, and their permissions, out of the configuration. */
export const NO_WORKFLOWS = { automation: null, permissions: null };

const WORDS =
  "the working group agreed to review our draft of data standard before next meeting and asked for comments on scope timing costs from each member firm".split(
    " ",
  );

/** Forty words, the same for the same key. */
export function paragraph(...key: number[]) {
  const choices = createHash("sha512").update(key.join()).digest().subarray(0, 40);
  return `${[...choices].map((choice) => WORDS[choice % WORDS.length]).join(" ")}.`;
}

/** HTML in the manner of Outlook: a style sheet, styled paragraphs, a signature and a quoted earlier mail. */
export function htmlMail(seed: number, index: number, paragraphs = 3) {
  const styled = (text: string) =>
    `<p class="MsoNormal"><span style="font-size:11.0pt;color:#1f497d">${text}<o:p></o:p></span></p>`;
  const texts = Array.from({ length: paragraphs }, (_, at) => paragraph(seed, index, at));
  const html = `<html><head><style>
p.MsoNormal, li.MsoNormal, div.MsoNormal {margin:0cm; font-size:11.0pt; font-family:"Calibri",sans-serif;}
a:link {color:#0563C1; text-decoration:underline;}
</style></head><body lang="EN-GB"><div class="WordSection1">${["Hello,", ...texts].map(styled).join("\n")}
<table><tr><td style="padding:0cm 5.4pt"><b>Sam Example</b><br>Fabrikam</td></tr></table>
<div style="border:none;border-top:solid #E1E1E1 1.0pt"><p class="MsoNormal"><b>From:</b> inbox@contoso.example<br>
<b>Sent:</b> Monday<br><b>To:</b> Sam Example<br><b>Subject:</b> Minutes</p></div>
${styled(paragraph(seed, index))}</div></body></html>`;
  return { subject: `RE: Minutes ${index}`, html, opening: texts[0]! };
}

export async function deliver(sandbox: Sandbox, mail: Mail): Promise<string> {
  return (await sandbox.control("POST", "/mail", rawMail(mail))).id;
}

/** An empty inbox, no replication lag, and Gatehouse's own allowances raised above what a run uses. */
export function tenantWith(tenant: object, config: object = {}) {
  return {
    mail: [],
    lagMs: { send: 0, directory: 0, sharePoint: 0, team: 0 },
    config: { limits: { callsPerMinute: 1_000_000 }, inbox: HIGH_DAILY_LIMITS, ...config },
    ...tenant,
  };
}

export async function inSandbox<Result>(tenant: object, work: (sandbox: Sandbox) => Promise<Result>) {
  const sandbox = await startSandbox(tenant);
  return work(sandbox).finally(() => sandbox.stop());
}
