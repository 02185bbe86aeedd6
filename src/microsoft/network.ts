import { readFileSync } from "node:fs";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { LRUCache } from "lru-cache";
import pLimit, { type LimitFunction } from "p-limit";
import { Agent, fetch, type RequestInit, type Response, request } from "undici";

/** Above the largest attachment that is stored. It applies both before and after decompression. */
const MAX_RESPONSE_BYTES = 64 * 2 ** 20;

export interface Sending {
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | Buffer | undefined;
  readonly signal: AbortSignal;
}

export interface Received {
  readonly status: number;
  readonly retryAfter: string | undefined;
  readonly bytes: Buffer;
}

export interface NetworkSettings {
  /** An extra certificate authority, as a PEM file. */
  readonly trustedCaFile: string | undefined;
  /** How long to wait for the next bytes of a response. */
  readonly silenceMs: number;
}

/** The process's connections to Microsoft. No redirect is followed, so a token goes only where it was sent. */
export interface Network {
  /** One request and its whole answer, at a fraction of what `fetch` costs. */
  readonly send: (url: string, sending: Sending) => Promise<Received>;
  /** For libraries that expect it. */
  readonly fetch: (url: string, init: RequestInit) => Promise<Response>;
  /** The queue of one mailbox or site. Each has its own, so a slow one does not delay the others. */
  readonly queue: (name: string, concurrency: number) => LimitFunction;
  readonly close: () => Promise<void>;
}

const unpack = promisify(gunzip);

/** Unpacking past its limit is the only range error that a request can meet. */
const TOO_LARGE_ERRORS = new Set<unknown>(["ResponseExceededMaxSizeError", "RangeError"]);

export function isTooLarge(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  // The Graph SDK throws an error of its own, with the first one's name as its code.
  return TOO_LARGE_ERRORS.has(error.name) || ("code" in error && TOO_LARGE_ERRORS.has(error.code));
}

/** By the extra authority's PEM text. Parsing Node's own roots beside it is the slowest part of opening a runtime. */
const trusting = new LRUCache<string, SecureContext>({
  max: 1,
  memoMethod: (pem) => createSecureContext({ ca: [...rootCertificates, pem] }),
});

export function openNetwork({ trustedCaFile, silenceMs }: NetworkSettings): Network {
  const secureContext =
    trustedCaFile === undefined ? createSecureContext() : trusting.memo(readFileSync(trustedCaFile, "utf8"));
  const dispatcher = new Agent({
    connect: { secureContext },
    headersTimeout: silenceMs,
    bodyTimeout: silenceMs,
    maxResponseSize: MAX_RESPONSE_BYTES,
  });
  const queues = new LRUCache<string, LimitFunction, number>({
    max: 10_000,
    memoMethod: (_name, _stale, { context: concurrency }) => pLimit(concurrency),
  });
  return {
    async send(url, { method, headers, body, signal }) {
      const accepting = { "accept-encoding": "gzip", ...headers };
      const answer = await request(url, { method, headers: accepting, body, signal, dispatcher });
      const bytes = Buffer.from(await answer.body.arrayBuffer());
      return {
        status: answer.statusCode,
        retryAfter: answer.headers["retry-after"]?.toString(),
        bytes:
          answer.headers["content-encoding"] === "gzip"
            ? await unpack(bytes, { maxOutputLength: MAX_RESPONSE_BYTES })
            : bytes,
      };
    },
    fetch: (url, init) => fetch(url, { ...init, dispatcher, redirect: "manual" }),
    queue: (name, concurrency) => queues.memo(name, { context: concurrency }),
    close: () => dispatcher.destroy(),
  };
}

/** The Date header has whole seconds, so a smaller difference says nothing about this host's clock. */
const CLOCKS_AGREE_MS = 2_000;

/**
 * Microsoft's clock, which dates the mail. Any answer gives it, so no sign-in is needed. With no answer, it is this
 * host's clock.
 */
export async function microsoftClock(network: Network, graphUrl: string): Promise<() => number> {
  const answer = await network.fetch(`${graphUrl}/v1.0/`, {}).catch(() => undefined);
  const aheadMs = Date.parse(answer?.headers.get("date") ?? "") - Date.now();
  await answer?.body?.cancel();
  return () => Date.now() + (Math.abs(aheadMs) > CLOCKS_AGREE_MS ? aheadMs : 0);
}
