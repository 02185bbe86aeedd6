import { createServer } from "node:http";
import express from "express";
import { Counter, collectDefaultMetrics, Histogram, Registry } from "prom-client";
import { type Address, bind, urlAt } from "../bind.ts";
import type { Watch } from "../microsoft/session.ts";
import type { Log } from "./log.ts";
import { type Monitor, requestOutcome } from "./monitor.ts";

/** In seconds. A call's default deadline is 40. */
const BUCKETS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 45];

/** Serves `/metrics` on a port of its own, so that the proxy in front of the server never publishes it. */
export async function serveMetrics(address: Address, log: Log): Promise<Monitor> {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const registers = [registry];
  const calls = new Counter({
    name: "gatehouse_calls_total",
    help: "Tool calls, refusals included.",
    labelNames: ["endpoint", "tool", "outcome", "code"],
    registers,
  });
  const callSeconds = new Histogram({
    name: "gatehouse_call_duration_seconds",
    help: "Time from a call's arrival at the gate until its audit record is durable.",
    labelNames: ["endpoint", "tool", "outcome"],
    buckets: BUCKETS,
    registers,
  });
  const requests = new Counter({
    name: "gatehouse_microsoft_requests_total",
    help: "Requests to Graph and SharePoint. Each retry is one more.",
    labelNames: ["endpoint", "tool", "service", "outcome"],
    registers,
  });
  const requestSeconds = new Histogram({
    name: "gatehouse_microsoft_request_duration_seconds",
    help: "Time from sending a request until the last byte of its answer.",
    labelNames: ["service", "outcome"],
    buckets: BUCKETS,
    registers,
  });

  const watchRequests = (endpoint: string, tool: string): Watch => ({
    request({ service }) {
      const stopTimer = requestSeconds.startTimer();
      return (status) => {
        const outcome = requestOutcome(status);
        stopTimer({ service, outcome });
        requests.inc({ endpoint, tool, service, outcome });
      };
    },
  });

  const server = createServer(
    express()
      .disable("x-powered-by")
      .get("/metrics", async (_request, response) => {
        response.setHeader("content-type", registry.contentType).end(await registry.metrics());
      }),
  );
  const url = `${urlAt(address.host, await bind(server, address))}/metrics`;
  log.info({ url }, "serving metrics");

  return {
    watchCall({ endpoint, tool }) {
      const stopTimer = callSeconds.startTimer();
      return {
        ...watchRequests(endpoint, tool),
        end(outcome, code = "") {
          stopTimer({ endpoint, tool, outcome });
          calls.inc({ endpoint, tool, outcome, code });
        },
      };
    },
    watchServer: () => watchRequests("server", ""),
    close: async () => void server.close(),
  };
}
