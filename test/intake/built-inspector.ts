// The inspector is a process of its own, which Node starts from the build.
export const { inspect }: typeof import("../../src/server/attachments/inspect.ts") = await import(
  new URL("../../dist/src/server/attachments/inspect.js", import.meta.url).href
);
