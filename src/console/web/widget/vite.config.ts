import { defineConfig, type Plugin } from "vite";

/** A host loads a widget from one text, and lets it fetch nothing. */
const onePage: Plugin = {
  name: "one-page",
  enforce: "post",
  generateBundle(_options, bundle) {
    let [script, style] = ["", ""];
    for (const [name, file] of Object.entries(bundle)) {
      if (file.type === "chunk") script += file.code.replace(/<(?=\/?script|!--)/gi, "\\x3C");
      else style += String(file.source);
      delete bundle[name];
    }
    const head = `<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Gatehouse</title>`;
    const source = `<!doctype html><html lang="en"><head>${head}<style>${style}</style></head><body><main></main><script type="module">${script}</script></body></html>`;
    this.emitFile({ type: "asset", fileName: "widget.html", source });
  },
};

export default defineConfig({
  plugins: [onePage],
  build: {
    outDir: "../../../../dist/widgets",
    emptyOutDir: true,
    cssCodeSplit: false,
    rolldownOptions: {
      input: "main.tsx",
      checks: { moduleLevelDirective: false },
      // Leaves out the console's router and API client, which the files of shared components also import.
      treeshake: { moduleSideEffects: (id) => id.endsWith(".css") },
    },
  },
});
