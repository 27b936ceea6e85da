import * as z from 'zod';
import { asHeadpondError, HeadpondError } from '../../engine/core/errors.ts';
import type { Engine } from '../../engine/workspace/context.ts';
import type { Call, Handler, Handlers, Shell } from './handler.ts';
import { type Reply, type Request, toErrorValue } from './protocol.ts';
import { Scope } from './scope.ts';

const MOST_CALLS_AT_ONCE = 1000;

const request: z.ZodType<Request> = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('call'), id: z.int(), method: z.string(), input: z.unknown().optional() }),
  z.object({ kind: z.literal('cancel'), id: z.int() }),
]);

/** One page's link to the engine, over either transport. */
export interface Connection {
  /** False when the message is not of this protocol. */
  receive(message: unknown): boolean;
  /** Cancels its calls, waits for them to end, and frees its state. */
  close(): Promise<void>;
}

export interface ApiServer {
  connect(shell: Shell, send: (reply: Reply) => void): Connection;
  /** Closes every connection, then the state they share. The engine stays open. */
  close(): Promise<void>;
}

export function serveApi(engine: Engine, handlers: Handlers): ApiServer {
  const host = new Scope(engine);
  const connections = new Set<Connection>();
  const methods = new Map<string, Handler<unknown, unknown, unknown>>(
    Object.entries(handlers).flatMap(([feature, group]) =>
      Object.entries(group).map(([name, method]) => [`${feature}.${name}`, method] as const),
    ),
  );

  async function invoke(name: string, input: unknown, call: Call<unknown>): Promise<unknown> {
    const method = methods.get(name);
    if (!method) throw new HeadpondError('not-found', `There is no method named ${name}.`);
    const checked = method.input.safeParse(input);
    if (checked.success) return method.run(checked.data, call);
    throw new HeadpondError('invalid', `${name} was given bad input.\n${z.prettifyError(checked.error)}`);
  }

  function connect(shell: Shell, deliver: (reply: Reply) => void): Connection {
    const scope = new Scope(engine);
    const running = new Map<number, { controller: AbortController; ended: Promise<void> }>();
    let closing: Promise<void> | undefined;
    const send = (reply: Reply) => void (closing || deliver(reply));

    async function answer(id: number, name: string, input: unknown, signal: AbortSignal): Promise<void> {
      try {
        if (running.size >= MOST_CALLS_AT_ONCE)
          throw new HeadpondError('limit', `More than ${MOST_CALLS_AT_ONCE} calls are running at once.`);
        const value = await invoke(name, input, {
          engine,
          shell,
          connection: scope,
          host,
          signal,
          progress: (step) => send({ kind: 'progress', id, step }),
          warn: (warning) => send({ kind: 'warning', id, warning }),
          update: (update) => send({ kind: 'update', id, value: update }),
        });
        send({ kind: 'done', id, value });
      } catch (thrown) {
        const error = asHeadpondError(thrown);
        if (error.code === 'internal') console.error(error.cause ?? error);
        send({ kind: 'failed', id, error: toErrorValue(error) });
      }
    }

    async function close(): Promise<void> {
      const calls = [...running.values()];
      for (const { controller } of calls) controller.abort();
      await Promise.all(calls.map(({ ended }) => ended));
      await scope.close();
      connections.delete(connection);
    }

    const connection: Connection = {
      receive(message) {
        const { data } = request.safeParse(message);
        if (!data || (data.kind === 'call' && running.has(data.id))) return false;
        if (data.kind === 'cancel') running.get(data.id)?.controller.abort();
        else if (!closing) {
          const controller = new AbortController();
          const answered = answer(data.id, data.method, data.input, controller.signal);
          running.set(data.id, { controller, ended: answered.finally(() => running.delete(data.id)) });
        }
        return true;
      },
      close: () => (closing ??= close()),
    };
    connections.add(connection);
    return connection;
  }

  return {
    connect,
    async close() {
      await Promise.all([...connections].map((connection) => connection.close()));
      await host.close();
    },
  };
}
