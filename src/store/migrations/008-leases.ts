import { type Migration, sql } from "kysely";

export const leaseClock: Migration = {
  async up(db) {
    await db.schema
      .alterTable("leases")
      .addColumn("expires", "double precision", (column) => column.notNull().defaultTo(0))
      .execute();
    // A replica of the earlier release may still be at work. It cannot renew, and so stops within one term.
    await db
      .updateTable("leases")
      .set({ expires: sql`date_part('epoch', clock_timestamp()) + 12` })
      .where("expires_at", ">", new Date().toISOString())
      .execute();
    await db.schema.alterTable("leases").dropColumn("expires_at").execute();

    await db.schema
      .createTable("unconfirmed_writes")
      .addColumn("caller_id", "text", (column) => column.primaryKey())
      .addColumn("writes", "text", (column) => column.notNull())
      .execute();
  },
};
