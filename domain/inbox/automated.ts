import { type Envelope, type Headers, headerValue } from "./message.ts";

/**
 * Tells mail that a program sent from mail that a person wrote. Missing a program costs one look by the agent, while
 * mistaking a person drops their request. So signals are of two strengths: a strong one decides alone, and a weak
 * one, which people's mail can also carry, counts only against a sender who has no account in the tenant.
 */

export type Automation = "own" | "report" | "bounce" | "auto_reply" | "bulk" | "notification";

export interface WeakSignal {
  readonly kind: Automation;
  /** Auto-responders give this signal too, so replying to it could start a loop. */
  readonly mayBeAutoReply: boolean;
}

type Mail = Pick<Envelope, "from" | "subject" | "headers" | "preview">;

const LONGEST_SUBJECT = 200;

const REPORT_TYPE =
  /^(?:multipart\/report|message\/(?:delivery-status|disposition-notification|feedback-report))/;
const MAIL_SYSTEM =
  /^(?:mail(?:er)?[-_.]?(?:daemon|delivery[-_.]?(?:sub)?system)|microsoftexchange[\da-f]{32})\b/;
const POSTMASTER = /^post[-_.]?master$/;
const NO_REPLY = /(?:^|[-_.+])(?:no|do[-_.]?not|dont|ne[-_.]?pas)[-_.]?(?:reply|respond|repondre)/;
/** Mailer, Cron and Alert are surnames too, so they count only alone. */
const ROBOT =
  /^(?:(?:newsletters?|notifications?|notify|alerts|bounces?|(?:mail)?robot)(?:$|[-_.+])|(?:mailer|cron|alert)$)/;

const AUTO_REPLY_HEADERS = ["x-autoreply", "x-autorespond", "x-autoresponder", "x-autoreply-from"];
const BULK_HEADERS = ["list-id", "list-unsubscribe", "list-help", "mailing-list", "x-csa-complaints"];
const SENDING_SERVICE_HEADERS = [
  "x-auto-response-suppress",
  "x-ms-exchange-inbox-rules-loop",
  "x-ms-exchange-generated-message-source",
];

/** What mail programs put before the subject of an automatic answer, as in "Automatic reply:". */
const AUTOMATIC = /auto(?:m[aáā]{1,2}t(?!ion)\p{L}*)?/u.source;
const ANSWER =
  /(?:reply|respon(?:se|der)|antwo(?:rt|ord)|r[ée]ponse|respuesta|r[ei]sposta|svar|vastaus|odpov[ěe][ďd]|odpowiedź|atbilde|válasz)/u
    .source;
const AUTOMATIC_ANSWER = new RegExp(
  `^(?:out of office |[aā]rpus biroja atra[sš]an[aā]s )?(?:${AUTOMATIC}[- ]?${ANSWER}|${ANSWER} ${AUTOMATIC}|abwesenheitsnotiz|автоматический ответ|自動応答|自动答复) ?:`,
  "u",
);

const NOTICE_SUBJECT =
  /^(?:(?:out of (?:the )?office|undeliverable|(?:not )?read|delivered|gelesen|unzustellbar|non remis|lu) ?:|undelivered mail|returned mail|delivery status notification|mail delivery failed|failure notice)/;
const NOTICE_TEXT =
  /\b(?:this (?:is an|e-?mail was|message was) (?:automated|automatically|auto-generated)|do not reply to this)/i;

const TICKET_SYSTEM =
  /zendesk|freshdesk|freshservice|service-?now|help-?scout|helpdesk|servicedesk|zammad|otrs|znuny|kayako|freescout|topdesk|intercom|zoho ?desk|osticket|x-sfdc|ticket/;
const MAIL_PROGRAM = /outlook|thunderbird|apple mail|iphone|ipad|evolution|roundcube|mutt|k-9/;

/** What a message is, where a strong signal shows that no person wrote it. */
export function automationOf(mail: Mail, ownAddresses: readonly string[]): Automation | undefined {
  const { headers } = mail;
  const subject = subjectOf(mail);
  if (ownAddresses.includes(mail.from.address)) return "own";
  if (REPORT_TYPE.test(headerValue(headers, "content-type") ?? "")) return "report";
  if (isAutoReply(headers, subject)) return "auto_reply";
  if (isBounce(mail)) return "bounce";
  // Ticket systems mark what their people write just as they mark their own notices.
  if (isFromTicketSystem(headers) || !isDeclaredAutomatic(headers, subject)) return undefined;
  return bulkSignalOf(headers)?.kind ?? "notification";
}

export function weakSignalOf(mail: Mail): WeakSignal | undefined {
  const kind = possibleResponseOf(mail);
  if (kind) return { kind, mayBeAutoReply: true };
  return isFromTicketSystem(mail.headers) ? undefined : bulkSignalOf(mail.headers);
}

/** A list that takes posts passes on what people write, and a shared address is often such a list. */
function isListPost(headers: Headers): boolean {
  return headerValue(headers, "list-post")?.includes("mailto:") === true;
}

function possibleResponseOf(mail: Mail): Automation | undefined {
  const { headers } = mail;
  const sender = localPartOf(mail);
  const subject = subjectOf(mail);
  if (AUTOMATIC_ANSWER.test(subject)) return "auto_reply";
  if (POSTMASTER.test(sender) && !isFromMailProgram(headers)) return "bounce";
  if (isFromTicketSystem(headers)) return undefined;
  if (NO_REPLY.test(sender) || (ROBOT.test(sender) && !isFromMailProgram(headers))) return "notification";
  // Outlook's receipts have this type, and so does some ordinary mail inside Exchange.
  const mayBeReceipt = headerValue(headers, "content-type")?.startsWith("application/ms-tnef") === true;
  const readsLikeNotice = NOTICE_SUBJECT.test(subject) || NOTICE_TEXT.test(mail.preview);
  return readsLikeNotice && (mayBeReceipt || isFromSendingService(headers)) ? "notification" : undefined;
}

function bulkSignalOf(headers: Headers): WeakSignal | undefined {
  if (isListPost(headers) && isFromMailProgram(headers)) return undefined;
  const precedence = headerValue(headers, "precedence");
  if (precedence === "bulk" || precedence === "junk") {
    // Lists set this, and so do older auto-responders.
    return { kind: "bulk", mayBeAutoReply: !headers.has("list-id") && !isListPost(headers) };
  }
  // Some companies put a way to unsubscribe on all that their people send.
  if (isListPost(headers) || (isFromMailProgram(headers) && !headers.has("list-id"))) return undefined;
  const isBulk = precedence === "list" || BULK_HEADERS.some((name) => headers.has(name));
  return isBulk ? { kind: "bulk", mayBeAutoReply: false } : undefined;
}

function isAutoReply(headers: Headers, subject: string): boolean {
  return (
    headerValue(headers, "auto-submitted")?.startsWith("auto-replied") ||
    (headerValue(headers, "precedence") ?? headerValue(headers, "x-precedence")) === "auto_reply" ||
    AUTO_REPLY_HEADERS.some((name) => isSet(headers, name)) ||
    (AUTOMATIC_ANSWER.test(subject) &&
      (isDeclaredAutomatic(headers, subject) ||
        (headerValue(headers, "x-auto-response-suppress") === "all" && !isFromMailProgram(headers))))
  );
}

function isBounce(mail: Mail): boolean {
  const { headers } = mail;
  const returnPath = headerValue(headers, "return-path")?.replace(/[<>\s]/g, "");
  return (
    returnPath === "" ||
    MAIL_SYSTEM.test(returnPath ?? "") ||
    MAIL_SYSTEM.test(localPartOf(mail)) ||
    MAIL_SYSTEM.test(headerValue(headers, "from")?.replace(/^["<]/, "") ?? "") ||
    headers.has("x-failed-recipients") ||
    headers.has("x-ms-exchange-message-is-ndr")
  );
}

/** A mailbox rule that passes on someone's mail declares it automatic too. */
function isDeclaredAutomatic(headers: Headers, subject: string): boolean {
  const isPassedOn =
    headerValue(headers, "auto-submitted") === "auto-forwarded" ||
    headers.has("resent-from") ||
    (headers.has("x-ms-exchange-inbox-rules-loop") && /^fwd?:/.test(subject));
  return !isPassedOn && (isSet(headers, "auto-submitted") || isSet(headers, "x-autogenerated"));
}

function isFromSendingService(headers: Headers): boolean {
  const isServiceMail =
    SENDING_SERVICE_HEADERS.some((name) => headers.has(name)) ||
    // Fastmail gives every person's mail a feedback id.
    headerValue(headers, "feedback-id")?.endsWith(":fastmail") === false ||
    /bounce/.test(headerValue(headers, "return-path") ?? "");
  return isServiceMail && !isFromMailProgram(headers);
}

function isFromTicketSystem(headers: Headers): boolean {
  const marks = [...headers.keys(), headerValue(headers, "x-mailer"), headerValue(headers, "message-id")];
  return TICKET_SYSTEM.test(marks.join(" "));
}

function isFromMailProgram(headers: Headers): boolean {
  return (
    MAIL_PROGRAM.test(headerValue(headers, "user-agent") ?? headerValue(headers, "x-mailer") ?? "") ||
    (headers.has("thread-index") && headers.has("accept-language"))
  );
}

function localPartOf({ from }: Mail): string {
  return from.address.split("@", 1)[0] ?? "";
}

function subjectOf({ subject }: Mail): string {
  return subject.slice(0, LONGEST_SUBJECT).trim().toLowerCase();
}

function isSet(headers: Headers, name: string): boolean {
  return !/^(?:no|false)\b/.test(headerValue(headers, name) ?? "no");
}
