import { once } from 'node:events';
import { createServer } from 'node:http';
import avro from 'avsc';
import { onTestFinished } from 'vitest';

/** A stand-in for a schema registry: its two lookups, behind the login `app:secret`. Ids count from 1. */
export async function startRegistry(schemas) {
  const server = createServer((request, response) => {
    const id = /\/ids\/(\d+)$/.exec(request.url)?.[1] ?? schemas.length;
    const schema = schemas[Number(id) - 1];
    const isAllowed = request.headers.authorization === `Basic ${btoa('app:secret')}`;
    response.statusCode = isAllowed ? (schema ? 200 : 404) : 401;
    response.end(
      JSON.stringify(isAllowed && schema ? { schema: JSON.stringify(schema) } : { error_code: 40403 }),
    );
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** A value in Confluent's wire format. */
    encode: (id, value) =>
      Buffer.concat([Buffer.of(0, 0, 0, 0, id), avro.Type.forSchema(schemas[id - 1]).toBuffer(value)]),
  };
}
