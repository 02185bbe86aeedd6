// A thread of the inspector. The heap limit does not count buffers, and a parser in a loop would not notice
// that the server has gone.

const LARGEST_MEMORY_BYTES = 640 * 1024 * 1024;
const server = process.ppid;

setInterval(() => {
  if (process.memoryUsage.rss() > LARGEST_MEMORY_BYTES || process.ppid !== server) {
    process.kill(process.pid, "SIGKILL");
  }
}, 50);
