import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { screen } from "../../domain/inbox/firewall/screen.ts";
import { mailOf } from "../inbox/bodies.ts";

const folder = join(process.env.CORPUS ?? "", "forwards");
/** How the forwarded mail opens in every sample. */
const FORWARDED = "Aenean quis diam";
const OWN_LINE = "Please see the mail below.";

// The samples are bodies alone, so each is tried with and without a subject that says it is a forward.
test.each(["Fwd: Integer consequat non purus", "A request"])(
  "under the subject %j, forwarded text is history and the sender's line is new",
  (subject) => {
    const names = readdirSync(folder);
    const missed = names.filter((name) => {
      const content = `${OWN_LINE}\n\n${readFileSync(join(folder, name), "utf8")}`;
      const { text, history } = screen(mailOf("text", content, subject));
      return !text.includes(OWN_LINE) || text.includes(FORWARDED) || !history.includes(FORWARDED);
    });
    console.log(
      `Forwards told apart: ${names.length - missed.length} of ${names.length}. Missed: ${missed.join(", ")}`,
    );
    expect(1 - missed.length / names.length).toBeGreaterThanOrEqual(0.988);
  },
);
