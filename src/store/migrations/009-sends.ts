import type { Kysely, Migration } from "kysely";
import type { Tables } from "../tables.ts";

export const sendColumns: Migration = {
  async up({ schema }: Kysely<Tables>) {
    for (const column of ["reply_mailbox", "reply_domain", "redrafted_at"]) {
      await schema.alterTable("mail_sends").addColumn(column, "text").execute();
    }
    await schema.createIndex("mail_sends_by_redraft").on("mail_sends").column("redrafted_at").execute();
  },
};
