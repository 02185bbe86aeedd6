import { randomUUID } from "node:crypto";
import type { Mail } from "./scenario.ts";

export interface Envelope {
  readonly from: string;
  readonly to: string;
  readonly subject: string;
  /** The Message-IDs of the thread so far. The mail replies to the last. */
  readonly references: readonly string[];
}

/** A scenario's mail in the form of RFC 822. What the mail itself gives replaces the envelope's. */
export function rawMail(mail: Mail, { from, to, subject, references }: Envelope): string {
  const boundary = randomUUID();
  const headers = {
    From: mail.from ?? from,
    To: mail.to ?? to,
    Cc: mail.cc,
    Subject: mail.subject ?? subject,
    "In-Reply-To": references.at(-1),
    References: references.join(" "),
    ...mail.headers,
    "Content-Type": `multipart/mixed; boundary="${boundary}"`,
  };
  const part = (head: string, content: string): string =>
    `--${boundary}\r\n${head}\r\nContent-Transfer-Encoding: base64\r\n\r\n${Buffer.from(content).toString("base64")}`;
  return [
    ...Object.entries(headers).flatMap(([name, value]) => (value ? `${name}: ${value}` : [])),
    "",
    part(`Content-Type: text/${mail.html ? "html" : "plain"}; charset=utf-8`, mail.html ?? mail.text ?? ""),
    ...Object.entries(mail.attachments).map(([name, content]) =>
      part(
        `Content-Type: application/octet-stream\r\nContent-Disposition: attachment; filename*=utf-8''${encodeURIComponent(name)}`,
        content,
      ),
    ),
    `--${boundary}--`,
  ].join("\r\n");
}
