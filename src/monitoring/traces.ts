import { type Context, ROOT_CONTEXT, type Span, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import type { Config } from "../config/schema.ts";
import type { Watch } from "../microsoft/session.ts";
import { version } from "../version.ts";
import { type Log, loggable } from "./log.ts";
import { type Monitor, requestOutcome } from "./monitor.ts";

type Settings = NonNullable<Config["monitoring"]["traces"]>;

/** Also the longest that a silent collector can hold up the server's stop. */
const EXPORT_TIMEOUT_MS = 5_000;

/**
 * Spans are made by hand. Automatic instrumentation would record URLs, which hold addresses and message ids, and
 * resource detectors would record the host's user and command line.
 */
export function exportTraces(settings: Settings, log: Log): Monitor {
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ "service.name": "gatehouse", "service.version": version }),
    sampler: new TraceIdRatioBasedSampler(settings.sampleRatio),
    spanProcessors: [new BatchSpanProcessor({ exporter: collectorAt(settings, log) })],
  });
  const tracer = provider.getTracer("gatehouse", version);

  const watchRequests = (correlationId: string, parent: Context): Watch => ({
    request({ service, method }) {
      const attributes = { "gatehouse.correlation_id": correlationId, "http.request.method": method };
      const span = tracer.startSpan(`${method} ${service}`, { kind: SpanKind.CLIENT, attributes }, parent);
      return (status) => {
        if (status !== 0) span.setAttribute("http.response.status_code", status);
        const outcome = requestOutcome(status);
        finish(span, outcome, outcome === "ok" ? undefined : String(status || outcome));
      };
    },
  });

  return {
    watchCall({ endpoint, tool, correlationId }) {
      const attributes = {
        "gatehouse.correlation_id": correlationId,
        "gatehouse.endpoint": endpoint,
        "gen_ai.tool.name": tool,
        "mcp.method.name": "tools/call",
      };
      const span = tracer.startSpan(
        `tools/call ${tool}`,
        { kind: SpanKind.SERVER, attributes },
        ROOT_CONTEXT,
      );
      return {
        ...watchRequests(correlationId, trace.setSpan(ROOT_CONTEXT, span)),
        end(outcome, code) {
          span.setAttributes({ "gatehouse.code": code });
          // A refusal is expected behaviour, not an error.
          finish(span, outcome, outcome === "failed" ? code : undefined);
        },
      };
    },
    watchServer: (correlationId) => watchRequests(correlationId, ROOT_CONTEXT),
    // Spans that could not be sent have been logged, and are no reason for an unclean exit.
    close: () => provider.shutdown().catch(() => undefined),
  };
}

function finish(span: Span, outcome: string, errorType: string | undefined): void {
  if (errorType) span.setAttribute("error.type", errorType).setStatus({ code: SpanStatusCode.ERROR });
  span.setAttribute("gatehouse.outcome", outcome).end();
}

/** The library silently drops a batch that it cannot deliver. */
function collectorAt({ url, headers }: Settings, log: Log): SpanExporter {
  const exporter = new OTLPTraceExporter({ url, headers, timeoutMillis: EXPORT_TIMEOUT_MS });
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error)
          log.warn({ spans: spans.length, error: loggable(result.error) }, "traces were lost");
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}
