import { parentPort, workerData } from "node:worker_threads";
import { screen } from "../../../domain/inbox/firewall/screen.ts";

// The thread in which one large body is screened.

parentPort?.postMessage(screen(workerData));
