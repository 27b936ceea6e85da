/** A running query holds one of libuv's threads, and with the default four, files would wait behind queries. */
export function widenThreadPool(): void {
  process.env['UV_THREADPOOL_SIZE'] ??= '16';
}
