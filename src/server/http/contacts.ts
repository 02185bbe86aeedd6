import type { RequestHandler, Response } from "express";
import { loggable } from "../../monitoring/log.ts";
import { saveContacts } from "../../store/console/contacts.ts";
import type { Contact } from "../../store/console/tables.ts";
import type { Runtime } from "../runtime.ts";

/** However many requests arrive, with or without a token, they cost one small write in this time. */
const SAVE_EVERY_MS = 1_000;

/** A tool's own message can quote its caller, so only a refusal of the whole request gives one. */
type Refusal = Pick<Contact, "code" | "message">;

const refusals = new WeakMap<Response, Refusal>();

export function noteRefusal(response: Response, refusal: Refusal): void {
  refusals.set(response, refusal);
}

/** Notes when an endpoint was last called and last refused, so that silence can be told from refusal. */
export function contactLog({ store, log }: Runtime): (endpoint: string) => RequestHandler {
  const unsaved = new Map<string, Contact>();

  function save(): void {
    const contacts = [...unsaved.values()];
    unsaved.clear();
    saveContacts(store, contacts).catch((error: unknown) =>
      log.warn({ error: loggable(error) }, "last calls could not be noted"),
    );
  }

  function note(contact: Contact): void {
    if (unsaved.size === 0) setTimeout(save, SAVE_EVERY_MS).unref();
    unsaved.set(`${contact.endpoint} ${contact.kind}`, contact);
  }

  return (endpoint) => (_request, response, next) => {
    response.once("close", () => {
      const time = new Date().toISOString();
      const refusal = refusals.get(response);
      note({ endpoint, kind: "called", time, code: null, message: null });
      // Working clients ask for an event stream too, and carry on without one.
      if (refusal && refusal.code !== "method_not_allowed")
        note({ endpoint, kind: "refused", time, ...refusal });
    });
    next();
  };
}
