import { type Collection, pathOfLink } from "./odata.ts";
import { type Outgoing, read, type Written, write } from "./requests.ts";
import type { Session } from "./session.ts";

export type Headers = Readonly<Record<string, string>>;

export interface Request {
  readonly method: "GET" | "POST" | "PATCH" | "PUT" | "DELETE";
  /** Relative to the service's base, with no leading slash, and already encoded. */
  readonly path: string;
  /** Bytes go as they are; anything else as JSON. */
  readonly body?: Buffer | object;
  readonly headers?: Headers;
}

/** Graph, or one SharePoint site, as one call sees it. */
export interface Service {
  readonly get: <Body>(path: string, headers?: Headers) => Promise<Body>;
  /** A POST that only reads, and so may be repeated. */
  readonly ask: <Body>(path: string, body: object) => Promise<Body>;
  readonly bytes: (path: string, headers?: Headers) => Promise<Buffer>;
  /** Throws if a page fails or links to another service, so that a partial list is never mistaken for the whole. */
  readonly pages: <Item>(path: string, headers?: Headers) => AsyncGenerator<Item[]>;
  /** Every page's items together. */
  readonly list: <Item>(path: string, headers?: Headers) => Promise<Item[]>;
  readonly write: (request: Request) => Promise<Written>;
}

export function service(session: Session, base: string, prepare: (request: Request) => Outgoing): Service {
  const json = async <Body>(request: Request): Promise<Body> =>
    JSON.parse((await read(session, prepare(request))).toString());

  async function* pages<Item>(first: string, headers?: Headers): AsyncGenerator<Item[]> {
    for (let path = first; ; ) {
      const page = await json<Collection<Item>>({ method: "GET", path, headers });
      yield page.value;
      const link = page["@odata.nextLink"] ?? page["odata.nextLink"];
      if (link === undefined) return;
      path = pathOfLink(base, link);
    }
  }

  return {
    get: (path, headers) => json({ method: "GET", path, headers }),
    ask: (path, body) => json({ method: "POST", path, body }),
    bytes: (path, headers) => read(session, prepare({ method: "GET", path, headers })),
    pages,
    async list<Item>(path: string, headers?: Headers) {
      const collected: Item[][] = [];
      for await (const page of pages<Item>(path, headers)) collected.push(page);
      return collected.flat();
    },
    write: (request) => write(session, prepare(request), request.path.endsWith("/send")),
  };
}
