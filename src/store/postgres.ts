import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
} from "kysely";
import { Pool, type PoolClient, TypeOverrides, types } from "pg";

const CONNECT_MS = 5_000;
const QUERY_MS = 10_000;
/** How long a replica that froze in a transaction can block the others. It is too short for their leases to expire. */
const FROZEN_MS = 5_000;

/**
 * The queries are written for SQLite, where nothing else writes during a transaction. This lock makes that true
 * here: a transaction takes it exclusively, and single statements that write share it. Reads never wait.
 */
const WRITER_LOCK = 0x67_61_74_65;
const TAKE_LOCK = {
  exclusive: `select pg_advisory_xact_lock(${WRITER_LOCK})`,
  shared: `select pg_advisory_xact_lock_shared(${WRITER_LOCK})`,
};
/** No setting outlives its transaction, so a connection pooler such as PgBouncer can be used. */
const LIMITS = `set local idle_in_transaction_session_timeout = ${FROZEN_MS}; set local lock_timeout = ${QUERY_MS}`;

export function postgresDialect(url: string, connections: number): Dialect {
  return {
    createDriver: () => driver(poolFor(url, connections)),
    createAdapter: () => new PostgresAdapter(),
    createQueryCompiler: () => new PostgresQueryCompiler(),
    createIntrospector: (db) => new PostgresIntrospector(db),
  };
}

function poolFor(connectionString: string, max: number): Pool {
  const parsers = new TypeOverrides();
  parsers.setTypeParser(types.builtins.INT8, Number);
  const pool = new Pool({
    connectionString,
    fallback_application_name: "gatehouse",
    max,
    connectionTimeoutMillis: CONNECT_MS,
    query_timeout: QUERY_MS,
    types: parsers,
  });
  // A connection that breaks also fails its query, and is replaced. With no listener, these events would end the process.
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

interface Connection extends DatabaseConnection {
  /** Sends a statement that begins or ends a transaction. */
  readonly control: (statement: string) => Promise<void>;
  readonly release: () => void;
}

function driver(pool: Pool): Driver {
  return {
    init: async () => {},
    acquireConnection: async () => connectionOver(await pool.connect()),
    // A transaction that names its isolation level does its own locking.
    beginTransaction: (connection: Connection, { isolationLevel }) =>
      connection.control(
        isolationLevel === undefined
          ? beginWithLock("exclusive")
          : `begin isolation level ${isolationLevel}; ${LIMITS}`,
      ),
    commitTransaction: (connection: Connection) => connection.control("commit"),
    rollbackTransaction: (connection: Connection) => connection.control("rollback").catch(() => {}),
    releaseConnection: async (connection: Connection) => connection.release(),
    destroy: () => pool.end(),
  };
}

/** Whatever the database's default is, a statement must see what was committed while it waited for the lock. */
function beginWithLock(mode: keyof typeof TAKE_LOCK): string {
  return `begin isolation level read committed; ${LIMITS}; ${TAKE_LOCK[mode]}`;
}

/**
 * After any failure the connection is dropped, since it may still be waiting for a database that has hung. That
 * also rolls back, so a write that timed out cannot be applied later unless its commit had been sent.
 */
function connectionOver(client: PoolClient): Connection {
  let failure: { error: unknown } | undefined;
  let isInTransaction = false;

  async function send<Row>(text: string, values: readonly unknown[] = []): Promise<QueryResult<Row>> {
    if (failure) throw failure.error;
    try {
      const { rows, rowCount } = await client.query(text, values.map(storable));
      return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
    } catch (error) {
      failure = { error };
      throw error;
    }
  }

  return {
    async control(statement) {
      await send(statement);
      isInTransaction = statement.startsWith("begin");
    },
    release: () => client.release(failure !== undefined),
    async executeQuery<Row>({ query, sql, parameters }: CompiledQuery) {
      if (isInTransaction || query.kind === "SelectQueryNode") return send<Row>(sql, parameters);
      await send(beginWithLock("shared"));
      const result = await send<Row>(sql, parameters);
      await send("commit");
      return result;
    },
    streamQuery() {
      throw new Error("The PostgreSQL driver cannot stream a query. Read the rows in batches.");
    },
  };
}

/** PostgreSQL refuses NUL in text. No stored id has one, so a search for it should find nothing, and not fail. */
function storable(value: unknown): unknown {
  return typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value;
}
