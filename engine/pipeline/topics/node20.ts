import zlib from 'node:zlib';

/** The Kafka client expects Node 22. On Node 20 this gives it `Promise.withResolvers` and a zstd decoder. */
export async function loadKafkaClient() {
  if (!('withResolvers' in Promise)) {
    Object.assign(Promise, {
      withResolvers() {
        let settlers = {};
        const promise = new Promise((resolve, reject) => (settlers = { resolve, reject }));
        return { promise, ...settlers };
      },
    });
  }
  const client = await import('@platformatic/kafka');
  if (!('zstdDecompressSync' in zlib)) {
    const { decompress } = await import('fzstd');
    Object.assign(client.compressionsAlgorithms.zstd, {
      decompressSync: (data: Buffer | { buffer: Buffer }) =>
        Buffer.from(decompress(Buffer.isBuffer(data) ? data : data.buffer)),
    });
  }
  return client;
}
