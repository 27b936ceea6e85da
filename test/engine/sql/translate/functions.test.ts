import { expect, test } from 'vitest';
import { listFunctions } from '../../../../engine/sql/translate/index.ts';

const INTRODUCTION = (count: number) => `# Functions

Headpond has these ${count} of Spark's functions. Any other is refused by name. [Differences from Spark](spark-differences.md)
lists where an answer differs, and which arguments are refused.

In a signature, \`name?\` is optional, \`= value\` is a default, and \`...name\` repeats. \`numeric\` is any number type and
\`integral\` any integer type. An argument is cast where Spark's ANSI mode would cast it. Date patterns and regular
expressions are Java's.

This page is generated from \`engine/sql/translate/functions\`. To rewrite it, run \`npm test -- functions.test -u\`.
`;

test('docs/functions.md is what the function table says', async () => {
  const entries = listFunctions().sort((a, b) => a.name.localeCompare(b.name, 'en'));
  const families = [...new Set(listFunctions().map(({ family }) => family))];
  const sections = families.map((family) => {
    const rows = entries
      .filter((entry) => entry.family === family)
      .map(
        ({ signature, summary }) =>
          `| \`${signature.replaceAll('|', '\\|')}\` | ${summary.replace(/[|*<$]/g, '\\$&')} |`,
      );
    return `## ${family}\n\n| Function | Gives |\n| --- | --- |\n${rows.join('\n')}\n`;
  });
  const page = [INTRODUCTION(new Set(entries.map(({ name }) => name)).size), ...sections].join('\n');
  await expect(page).toMatchFileSnapshot('../../../../docs/functions.md');
});
