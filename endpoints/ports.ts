/** What every tool may use. Each set of ports adds to it. */
export interface CallPorts {
  /** The caller's Entra object id. Names and addresses can change, so they never identify a caller. */
  readonly callerId: string;
}

/**
 * How a write ended. After `unknown` it may or may not have happened: read back to find out, and never
 * send it again blindly.
 */
export type WriteOutcome = "applied" | "refused" | "unknown";

/** Graph, or one SharePoint site's REST API. Paths are relative to its base, and already encoded. */
export interface MicrosoftApi {
  readonly get: <Body>(path: string) => Promise<Body>;
  readonly pages: <Item>(path: string) => AsyncIterable<Item[]>;
  readonly write: (request: {
    readonly method: "POST" | "PATCH" | "PUT" | "DELETE";
    readonly path: string;
    readonly body?: object;
  }) => Promise<{ readonly outcome: WriteOutcome; readonly body?: unknown }>;
}

/** The ports of an endpoint that makes its own requests. Each is made on behalf of the caller. */
export interface MicrosoftPorts<Settings> extends CallPorts {
  readonly settings: Settings;
  readonly graph: MicrosoftApi;
  readonly site: (siteUrl: string) => MicrosoftApi;
  /** Adds the id of a written item to the call's audit record. It must hold nothing personal. */
  readonly recordWrite: (itemId: string) => void;
}
