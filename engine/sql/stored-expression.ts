import { asHeadpondError, HeadpondError, unsupported } from '../core/errors.ts';
import type { DataType, Schema } from '../core/types.ts';
import { DEFAULT_DATABASE } from '../state/catalog.ts';
import type { Job } from '../table/job.ts';
import { parseExpression } from './syntax/parse.ts';
import { cast, type Environment, isRandom, translateExpression } from './translate/index.ts';

/** DuckDB SQL for an expression that a table stores, such as a constraint, over its columns' bare names. */
export async function compileExpression(
  job: Job,
  text: string,
  schema: Schema,
  type: DataType,
): Promise<string> {
  const refuse = () => Promise.reject(unsupported('A subquery'));
  const { duck, timeZone } = job;
  const environment: Environment = {
    duck,
    timeZone,
    now: job.now(),
    database: DEFAULT_DATABASE,
    table: refuse,
    tableFunction: refuse,
  };
  try {
    const expression = parseExpression(text);
    if (isRandom(expression)) {
      throw new HeadpondError('invalid', 'It is random, so a row that fits it once may not fit it again.', {
        hint: 'Leave out rand, randn, uuid and shuffle.',
      });
    }
    return cast(await translateExpression(expression, [{ schema }], environment), type, { timeZone }).sql;
  } catch (cause) {
    // Its span points into the expression, not into the user's statement.
    const error = asHeadpondError(cause);
    throw error.reworded(`In the table's expression ${text}: ${error.message}`);
  }
}
