import { execSync } from "node:child_process";

/** Tests run the built command, as users do. Types are the type checker's business. */
export default function build() {
  execSync("npm exec --no -- tsc --noCheck", { stdio: "inherit" });
}
