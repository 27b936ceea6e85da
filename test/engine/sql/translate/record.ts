/**
 * Asks real Spark the corpus's questions that have no answer yet, or all of them with `--all`:
 *
 *     npx tsx test/engine/sql/translate/record.ts
 */
import { writeFile } from 'node:fs/promises';
import { sparkSession } from '../../../interop/support/engines.ts';
import setup from '../../../interop/support/setup.ts';
import { answersFile, answersOf, keyOf, questionsOf, TABLES, TOPICS } from './corpus.ts';

const BATCH = 100;

const PREPARE = `
# Compiling Java for a query of ten rows takes longer than running it.
spark.conf.set("spark.sql.codegen.wholeStage", "false")
spark.conf.set("spark.sql.adaptive.enabled", "false")
spark.conf.set("spark.sql.jsonGenerator.ignoreNullFields", "true")
for name, query in args: spark.sql(f"CREATE TEMPORARY VIEW {name} AS {query}")`;

const ASK = `
import json
TIME = "yyyy-MM-dd HH:mm:ss.SSSSSS"
AS_JSON = f"to_json(struct(*), map('ignoreNullFields', 'false', 'timeZone', 'UTC', 'timestampFormat', '{TIME}', 'timestampNTZFormat', '{TIME}'))"

def answer(question):
    spark.conf.set("spark.sql.session.timeZone", question["timeZone"])
    try:
        frame = spark.sql(question["sql"])
        fields = frame.schema.fields
        rows = frame.toDF(*[f"c{i}" for i in range(len(fields))]).selectExpr(AS_JSON)._jdf.collectAsList()
        read = lambda row: json.loads(row.getString(0), parse_int=str, parse_float=str, object_pairs_hook=list)
        return {
            "names": [field.name for field in fields],
            "types": [field.dataType.simpleString() for field in fields],
            "rows": [[value for _, value in read(rows.get(i))] for i in range(rows.size())],
        }
    except Exception as error:
        return {"error": getattr(error, "getCondition", lambda: None)() or type(error).__name__}

result = [answer(question) for question in args]`;

const stop = await setup();
const spark = sparkSession('plain');
await spark.python(PREPARE, TABLES);

for (const topic of TOPICS) {
  const questions = questionsOf(topic);
  const answers = process.argv.includes('--all') ? new Map() : answersOf(topic);
  const open = questions.filter((question) => !answers.has(keyOf(question)));
  for (let at = 0; at < open.length; at += BATCH) {
    const batch = open.slice(at, at + BATCH);
    const given = await spark.python(ASK, batch);
    batch.forEach((question, i) => answers.set(keyOf(question), given[i]));
  }
  const lines = questions.map(({ sql, timeZone }) =>
    JSON.stringify({
      sql,
      ...(timeZone !== 'UTC' && { timeZone }),
      ...answers.get(keyOf({ sql, timeZone })),
    }),
  );
  await writeFile(answersFile(topic), `${lines.join('\n')}\n`);
  console.log(`${topic}: ${questions.length} queries, ${open.length} asked`);
}
stop();
