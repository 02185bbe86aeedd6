import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    // A worker keeps its modules and its warm processes (test/support/warm) from one file to the next.
    isolate: false,
    // Tests mostly wait on the simulated tenant's lags, so even two cores keep several files going.
    maxWorkers: 4,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
