import type { Migration } from "kysely";

export const keyCount: Migration = {
  async up(db) {
    await db.schema
      .alterTable("audit_head")
      .addColumn("key_count", "integer", (column) => column.notNull().defaultTo(1))
      .execute();
  },
};
