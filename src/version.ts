import { createRequire } from "node:module";
import { dirname } from "node:path";

const require = createRequire(import.meta.url);

export const PACKAGE_FOLDER = dirname(require.resolve("m365-gatehouse/package.json"));

export const version: string = require("m365-gatehouse/package.json").version;
