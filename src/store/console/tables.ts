export interface ConsoleTables {
  /** Keyed on a digest of the cookie, so that a copy of the store cannot be used to sign in. */
  console_sign_ins: { digest: string; expires_at: string; sealed: string };
  endpoint_contacts: Contact;
}

/** The latest request of its kind to reach an endpoint. A refused request is of both kinds. */
export interface Contact {
  endpoint: string;
  kind: "called" | "refused";
  time: string;
  code: string | null;
  message: string | null;
}
