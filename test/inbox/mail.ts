import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll } from "vitest";
import { type Agent, ownSandbox, type Sandbox, sharedSandbox } from "../support/sandbox.ts";

export const MEMBER = "member@fabrikam.example";
export const BOTH = "both@fabrikam.example";

export const NO_LAG = { lagMs: { send: 0, directory: 0, sharePoint: 0, team: 0 } };

export interface Mail {
  from?: string;
  subject?: string;
  text?: string;
  html?: string;
  headers?: Record<string, string>;
  files?: Record<string, string | Buffer>;
  auth?: "pass" | "fail" | "none" | "gateway";
}

function base64Lines(content: string | Buffer) {
  const text = Buffer.from(content).toString("base64");
  const lines = [];
  for (let at = 0; at <= text.length; at += 76) lines.push(text.slice(at, at + 76));
  return lines.join("\r\n");
}

export function rawMail({
  from = MEMBER,
  subject = "A request",
  text = "",
  html,
  headers,
  files = {},
}: Mail) {
  const part = (type: string, content: string | Buffer, ...more: string[]) =>
    [
      "--part",
      `Content-Type: ${type}`,
      "Content-Transfer-Encoding: base64",
      ...more,
      "",
      base64Lines(content),
    ].join("\r\n");
  const all = {
    From: from,
    To: "inbox@contoso.example",
    Subject: subject,
    "Message-ID": `<${randomUUID()}@fabrikam.example>`,
    "Content-Type": "multipart/mixed; boundary=part",
    ...headers,
  };
  return [
    ...Object.entries(all).map(([name, value]) => `${name}: ${value}`),
    "",
    part(`text/${html === undefined ? "plain" : "html"}; charset=utf-8`, html ?? text),
    ...Object.entries(files).map(([name, content]) =>
      part(
        "application/octet-stream",
        content,
        `Content-Disposition: attachment; filename*=utf-8''${encodeURIComponent(name)}`,
      ),
    ),
    "--part--",
  ].join("\r\n");
}

export const HIGH_DAILY_LIMITS = {
  peoplePerRequesterPerDay: 10_000,
  peoplePerGroupPerDay: 10_000,
  repliesPerDay: 10_000,
  repliesPerDomainPerDay: 10_000,
  nonMemberRepliesPerDay: 10_000,
};

/** The tenant file for an empty inbox, with daily limits that no test meets by accident, and no acknowledgements. */
export function emptyInbox(inbox: object = {}, rest: object = {}) {
  const config = {
    limits: { callsPerMinute: 100_000 },
    inbox: { acknowledge: false, ...HIGH_DAILY_LIMITS, ...inbox },
  };
  return { mail: [], throttling: false, config, ...rest };
}

export type Inbox = ReturnType<typeof inboxOf>;

export function inboxOf(sandbox: Sandbox, agent: Agent) {
  const deliver = async (mail: Mail): Promise<string> =>
    (await sandbox.control("POST", `/mail?auth=${mail.auth ?? "pass"}`, rawMail(mail))).id;
  const sentTo = async (address: string): Promise<any[]> =>
    (await sandbox.state("sent")).sent.filter((mail: any) => mail.to.includes(address));

  return {
    sandbox,
    agent,
    call: (tool: string, input?: Record<string, unknown>) => agent.call(tool, input),
    deliver,
    sentTo,

    /** Answers the last mail that this sender got from us. */
    async answer(mail: Mail & { from: string }) {
      const { internetMessageId, subject } = (await sentTo(mail.from)).at(-1);
      const headers = { "In-Reply-To": internetMessageId, References: internetMessageId };
      return deliver({ subject: `RE: ${subject}`, headers, ...mail });
    },

    /** Repeats a call for as long as it only waits for Microsoft or for another call, as later runs would. */
    async finish(tool: string, input: Record<string, unknown>) {
      for (let attempt = 0; ; attempt++) {
        const result = await agent.call(tool, input);
        if (
          attempt === 20 ||
          !["microsoft_lag", "mail_queued", "guest_unconfirmed", "busy"].includes(result.code)
        )
          return result;
        await sleep(200);
      }
    },

    pending: async (): Promise<string[]> =>
      (await agent.call("list_pending_messages")).messages.map((row: any) => row.id),
    categories: async (id: string) =>
      (await sandbox.state("inbox")).inbox.find((mail: any) => mail.id === id).categories,

    /** Who can reach what. */
    async access() {
      const { teams, folders } = await sandbox.state("teams", "folders");
      return { teams, folders };
    },

    async folder(domain: string, group = "technology") {
      return (await sandbox.state("folders")).folders.find(
        (each: any) => each.group === group && each.domain === domain,
      );
    },

    async review(...args: string[]) {
      const { status, stdout, stderr } = await sandbox.cli("inbox", "review", ...args, "--json");
      return status === 0 ? JSON.parse(stdout) : stderr;
    },
  };
}

export async function ownInbox(tenant: object = emptyInbox(), user = "inbox"): Promise<Inbox> {
  const sandbox = await ownSandbox(tenant);
  return inboxOf(sandbox, await sandbox.connect("inbox", user));
}

export function sharedInbox(tenant: object = emptyInbox()): Inbox {
  const sandbox = sharedSandbox(tenant);
  const inbox = {} as Inbox;
  beforeAll(async () => void Object.assign(inbox, inboxOf(sandbox, await sandbox.connect("inbox", "inbox"))));
  return inbox;
}
