import { Worker } from "node:worker_threads";
import { contentOf } from "./content-of.ts";

// The process that `inspect` starts. It answers each file's bytes with their content.

new Worker(new URL("./watchdog.js", import.meta.url)).unref();

process.on("message", (bytes: Uint8Array) => {
  void contentOf(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)).then((content) =>
    process.send?.(content),
  );
});
process.send?.("ready");
