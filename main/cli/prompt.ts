import { createInterface } from 'node:readline';
import type { Engine } from '../../engine/workspace/context.ts';
import { endsStatement } from '../../engine/sql/syntax/tokens.ts';
import type { Reporting } from './command.ts';
import { openOutput, type OutputOptions } from './output.ts';
import { type Pairs, sessionWith } from './pairs.ts';
import { runScript } from './script.ts';
import { masked, say, showError, showProgress } from './terminal.ts';

const HISTORY = 1000;

/** Reads statements from a terminal until Ctrl-D. An error or Ctrl-C ends a statement, and not the prompt. */
export async function prompt(
  engine: Engine,
  options: OutputOptions & { readonly var?: Pairs },
  reporting: Reporting,
): Promise<void> {
  const session = sessionWith(engine, options.var);
  const reader = createInterface({
    input: process.stdin,
    output: process.stderr,
    historySize: HISTORY,
    removeHistoryDuplicates: true,
    signal: reporting.signal,
  });
  let text = '';
  let typed: string[] = [];
  let running: AbortController | undefined;
  let closed = false;

  function ask(): void {
    const label = `${session.database}> `;
    reader.setPrompt(text === '' ? label : '> '.padStart(label.length));
    if (!closed) reader.prompt();
  }

  async function run(): Promise<void> {
    running = new AbortController();
    const signal = AbortSignal.any([running.signal, reporting.signal]);
    await runScript(session, text, openOutput(engine, options, signal), { ...reporting, signal }).catch(
      (error: unknown) => showError(error, { text }),
    );
    showProgress('');
    running = undefined;
    text = '';
  }

  reader.on('history', (lines: string[]) => {
    // A later line may show that an earlier one holds a secret, as it does by using a variable for a password.
    typed = [...typed.slice(-HISTORY), lines[0] ?? ''];
    const shown = masked(typed.join('\n')).split('\n');
    const secret = new Set(typed.filter((line, i) => line !== shown[i]));
    lines.splice(0, lines.length, ...lines.filter((line) => !secret.has(line)));
  });
  reader.on('close', () => (closed = true));
  reader.on('SIGINT', () => {
    if (running) return running.abort();
    text = '';
    reader.write(null, { ctrl: true, name: 'e' });
    reader.write(null, { ctrl: true, name: 'u' });
    say('(Ctrl-D leaves.)');
    ask();
  });

  say(`Workspace ${engine.folder}. End a statement with a semicolon. Ctrl-D leaves.`);
  ask();
  for await (const line of reader) {
    if (text === '' && /^\s*(exit|quit)\s*;?\s*$/i.test(line)) break;
    if (text !== '' || line.trim() !== '') text += `${line}\n`;
    if (text !== '' && endsStatement(text)) await run();
    ask();
  }
  reader.close();
}
