// What ten times the input costs, up to each limit. `node bench/scaling.mjs [PATTERN]`, after `npm run build`.
// Each measurement has a process of its own with a 512 MiB heap, and counts CPU time, so a busy machine matters less.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { zipSync } from "fflate";
import { authenticate } from "../dist/domain/inbox/authentication.js";
import { screen } from "../dist/domain/inbox/firewall/screen.js";
import { groupMentionsIn } from "../dist/domain/inbox/group-names.js";
import { supportedParticipants } from "../dist/domain/inbox/participants.js";
import { contentOf } from "../dist/src/server/attachments/content-of.js";

const from = { address: "ann@a.example", name: "Ann" };
const groups = [{ id: "technology", name: "Technology", aliases: [], status: "planned" }];
const filled = (unit, size) => Buffer.from(unit.repeat(size / unit.length)).toString();
const evidence = (text, recipients = []) => ({ from, text, subject: "", recipients });

const body = (kind, unit) => (size) => {
  const content = filled(unit, size);
  return () =>
    screen({ body: { kind, content }, from, subject: "FW: Data", headers: new Map() }).isReadable
      ? "read"
      : "refused";
};

/** The largest size, and a function that prepares the work for a size. */
const WORK = {
  "HTML paragraphs": [
    5e6,
    body("html", '<p style="color:#333">Some ordinary words, of the kind that people write.</p>'),
  ],
  "HTML table": [
    5e6,
    body("html", `<tr>${'<td style="padding:4px;border:1px solid #ccc">1,234.56</td>'.repeat(8)}</tr>`),
  ],
  "HTML, nothing but tags": [4e5, body("html", "<p>x")],
  "HTML, nested 500 deep": [2.5e6, body("html", `${"<div>".repeat(500)}x${"</div>".repeat(500)}`)],
  "HTML, stray end tags": [9e5, body("html", "</p>")],
  "HTML, one long line": [5e6, body("html", "word &amp; ")],
  "HTML, every style different": [
    4e6,
    (size) => {
      const styled = (_, at) =>
        `<p style="color:#${(0x100000 + at).toString(16)};margin:0 ${at}px 0 0">Words</p>`;
      return body("html", Array.from({ length: size / 60 }, styled).join(""))(size * 1.1);
    },
  ],
  "HTML, one style sheet": [
    49e4,
    (size) => body("html", `<style>${filled("a{b:c}", size)}</style>`)(size + 20),
  ],
  "Text, labelled lines": [4e6, body("text", "Name: Ann, 4 May 2027 10:00\n")],
  "Text, short lines": [4e5, body("text", "a\n")],
  "Text, quoted passages": [3e6, body("text", "On Monday, a@a.example wrote:\n> old\nnew\n")],
  "Text, spaces": [5e6, body("text", " ")],
  "Groups named in the text": [
    1e6,
    (size) => {
      const given = evidence(filled("the Technology working group\n", size));
      return () => groupMentionsIn(given, groups, "Contoso") && "read";
    },
  ],
  "Participants in the text": [
    1e6,
    (size) => {
      const given = [evidence(`${filled("a b xbo@b.example ", size)} Bo Li bo@b.example`)];
      const proposed = Array.from({ length: 200 }, () => "Bo Li <bo@b.example>");
      return () => supportedParticipants(proposed, given, { ownAddresses: [], groups }) && "read";
    },
  ],
  "Recipients of a mail": [
    1_000,
    (size) => {
      const people = Array.from({ length: size }, (_, at) => ({
        address: `p${at}@b.example`,
        name: `Bo Li${at}`,
      }));
      const given = [evidence("Bo Li1", people)];
      const proposed = Array.from({ length: 200 }, () => "p1@b.example");
      return () => supportedParticipants(proposed, given, { ownAddresses: [], groups }) && "read";
    },
  ],
  "Authentication header": [
    1e6,
    (size) => {
      const headers = new Map([["authentication-results", [filled('spf=pass (a "b") x="y"; ', size)]]]);
      return () => authenticate({ from, headers }, { ownDomains: [], trustedSealers: [] });
    },
  ],
  "Parts of a package": [
    10_000,
    (size) => {
      const parts = Array.from({ length: size - 1 }, (_, at) => [`part${at}.xml`, Buffer.from("<a/>")]);
      const bytes = Buffer.from(
        zipSync({ "[Content_Types].xml": Buffer.from("<Types/>"), ...Object.fromEntries(parts) }),
      );
      return () => contentOf(bytes);
    },
  ],
  "CSV attachment": [
    50 * 2 ** 20,
    (size) => {
      const bytes = Buffer.alloc(size, "2026,some words,1234\n");
      return () => contentOf(bytes);
    },
  ],
};

async function measure(name, size) {
  const work = WORK[name][1](size);
  const [cpu, peak] = [process.cpuUsage(), process.resourceUsage().maxRSS];
  const result = await work();
  const { user, system } = process.cpuUsage(cpu);
  const mib = Math.round((process.resourceUsage().maxRSS - peak) / 1024);
  return { ms: Math.round((user + system) / 1000), mib, result };
}

function apart(name, size) {
  const args = ["--max-old-space-size=512", fileURLToPath(import.meta.url), name, size];
  try {
    return JSON.parse(execFileSync(process.execPath, args, { stdio: "pipe", timeout: 60_000 }).toString());
  } catch (error) {
    return { result: error.code === "ETIMEDOUT" ? "over a minute" : "crashed" };
  }
}

const [pattern = "", size] = process.argv.slice(2);
if (size) console.log(JSON.stringify(await measure(pattern, Number(size))));
else {
  for (const [name, [largest]] of Object.entries(WORK).filter(([each]) => each.match(pattern))) {
    const columns = [largest / 10, largest].map((each) => apart(name, each));
    const shown = columns.map(({ ms, mib, result }) =>
      (ms === undefined ? result : `${ms} ms, +${mib} MiB, ${result}`).padEnd(34),
    );
    console.log(name.padEnd(28), ...shown);
  }
}
