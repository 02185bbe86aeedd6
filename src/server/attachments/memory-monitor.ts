// A thread that ends the inspector when it uses too much memory or the server has stopped. The heap limit does not
// count buffers, and a parser in a loop would notice neither.

const LARGEST_MEMORY_BYTES = 640 * 1024 * 1024;
const server = process.ppid;

setInterval(() => {
  if (process.memoryUsage.rss() > LARGEST_MEMORY_BYTES || process.ppid !== server) {
    process.kill(process.pid, "SIGKILL");
  }
}, 50);
