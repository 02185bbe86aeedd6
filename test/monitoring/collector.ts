import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { bind } from "../../src/bind.ts";

const plain = (attributes: any[]) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue ?? Number(value.intValue)]));

/** Takes OTLP over HTTP on loopback, for the running test. A silent one never answers. */
export async function startCollector({ isSilent = false } = {}) {
  const received: { path?: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      received.push({ path: request.url, headers: request.headers, body });
      if (!isSilent) response.end("{}");
    });
  });
  const port = await bind(server, { host: "127.0.0.1", port: 0 });
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await once(server, "close");
  });
  const batches = () => received.flatMap(({ body }) => JSON.parse(body).resourceSpans);
  return {
    url: `http://127.0.0.1:${port}`,
    received,
    resource: () => plain(batches()[0].resource.attributes),
    spans: (): any[] =>
      batches()
        .flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans))
        .map((span) => ({ ...span, attributes: plain(span.attributes) })),
  };
}
