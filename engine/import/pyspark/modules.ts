import { attributeOf, callOf, callWith, reduce } from '../python/builtins.ts';
import { binary } from '../python/operators.ts';
import {
  Args,
  asText,
  Builtin,
  each,
  itemsOf,
  Stop,
  NotUnderstood,
  own,
  PyObject,
  str,
  type Value,
} from '../python/values.ts';
import { WindowSpec } from './column.ts';
import { DataFrame, StandIn } from './dataframe.ts';
import { DeltaTable, deltaTableMember } from './delta-table.ts';
import { sparkFunction } from './functions.ts';
import { glueContext } from './glue.ts';
import { CONSTANTS, Row } from './literals.ts';
import type { Script } from './script.ts';
import { builderOf, Opaque, SparkObject } from './session.ts';
import { TYPES } from './types.ts';
import { relationOf } from './views.ts';

/** Calls into these cannot change a table. */
const HARMLESS =
  /^(logging|time|datetime|json|re|math|random|uuid|decimal|typing|warnings|traceback|pprint|itertools|collections|copy|string|textwrap|hashlib|dataclasses|enum|sys|yaml|configparser|dotenv|findspark|faker|numpy|matplotlib|seaborn|IPython|pathlib|os\.(path|environ|getcwd|listdir|makedirs)|dbutils\.(widgets|secrets|fs\.(ls|head|mkdirs))|awsglue\.job|pyspark\.(sql\.(functions|types|utils)|errors|StorageLevel|storagelevel))\b/;

/** A module, or something in one, by its dotted name. It has a meaning only once it is called or read. */
export class Imported extends PyObject {
  override readonly hasEffects: boolean;
  readonly label: string;
  private readonly script: Script;

  constructor(script: Script, path: string) {
    super();
    this.script = script;
    this.label = path;
    this.hasEffects = !HARMLESS.test(path);
  }

  override attribute(name: string): Value {
    return importedValue(this.script, `${this.label}.${name}`);
  }

  override call(args: Args): Value {
    const call = own(CONSTANTS, this.label) ?? own(libraryOf(this.script), this.label);
    return call ? call(args) : super.call(args);
  }

  override item(key: Value): Value {
    if (this.label === 'os.environ') return this.script.variable(asText(key));
    return this.label === 'sys.argv' ? this.script.variable(`arg${str(key)}`) : super.item(key);
  }

  override truth(): never {
    return this.refuse(`A condition on ${this.label}`);
  }
}

export function importedValue(script: Script, path: string): Value {
  const [name = '', parent = ''] = path.split('.').reverse();
  return (
    (/^(pyspark|delta|awsglue)\./.test(path) ? sparkName(script, name, parent) : undefined) ??
    (path === 'sys.maxsize' ? 2n ** 63n - 1n : new Imported(script, path))
  );
}

/** A name that PySpark, Delta or Glue exports. `parent` is the module or class that it is in. */
export function sparkName(script: Script, name: string, parent: string): Value | undefined {
  if (parent === 'DeltaTable') return deltaTableMember(script, name);
  if (parent === 'DynamicFrame' && name === 'fromDF')
    return new Builtin(name, (args) => args.get(0, 'dataframe'));
  if (parent === 'DataFrame')
    return new Builtin(name, ({ positional: [self = null, ...rest] }) =>
      callOf(attributeOf(self, name), ...rest),
    );
  const call = own(TYPES, name) ?? (parent === 'functions' ? sparkFunction(name) : undefined);
  if (call) return new Builtin(name, call);
  const classes: Record<string, () => Value> = {
    ...each('SparkSession SQLContext', () => script.session),
    GlueContext: () => glueContext(script),
    SparkContext: () => attributeOf(script.session, 'sparkContext'),
    SparkConf: () => builderOf(script),
    Window: () => new WindowSpec(),
    Row: () =>
      new Builtin('Row', ({ positional, named }) =>
        named.size > 0 ? new Row([...named.values()], [...named.keys()]) : new Row(positional),
      ),
    DeltaTable: () => new Imported(script, 'delta.DeltaTable'),
    configure_spark_with_delta_pip: () => new Builtin(name, (args) => args.get(0)),
    getResolvedOptions: () =>
      new Builtin(
        name,
        (args) => new Map(itemsOf(args.get(1)).map((key) => [key, script.variable(asText(key))])),
      ),
  };
  return own(classes, name)?.();
}

function libraryOf(script: Script): Readonly<Record<string, (args: Args) => Value>> {
  const operator = (sign: string) => (args: Args) => binary(sign, args.get(0), args.get(1));
  return {
    'functools.reduce': reduce,
    'functools.partial': ({ positional: [work = null, ...first], named }) =>
      new Builtin(
        'partial',
        (args) =>
          callWith(work, new Args([...first, ...args.positional], new Map([...named, ...args.named]))),
        true,
      ),
    'operator.and_': operator('&'),
    'operator.or_': operator('|'),
    'operator.add': operator('+'),
    'os.path.join': ({ positional }) =>
      positional
        .map(asText)
        .reduce((path, part) => (part.startsWith('/') ? part : `${path.replace(/\/$/, '')}/${part}`)),
    'os.path.abspath': (args) => args.get(0),
    'os.getcwd': () => '.',
    'awsglue.job.Job': () => new Opaque('a Glue job'),
    'textwrap.dedent': (args) => args.get(0),
    ...each('os.getenv os.environ.get', (args: Args) =>
      script.variable(args.text(0, 'key'), args.get(1, 'default') ?? undefined),
    ),
    ...each(
      'dbutils.widgets.text dbutils.widgets.dropdown',
      (args: Args) => (script.widgets.set(args.text(0, 'name'), args.get(1, 'defaultValue')), null),
    ),
    'dbutils.widgets.get': (args) =>
      script.variable(args.text(0, 'name'), script.widgets.get(args.text(0, 'name')) || undefined),
    'argparse.ArgumentParser': () => argumentParser(script),
    'dbutils.notebook.exit'() {
      throw new Stop('stop');
    },
    'sys.exit'(args) {
      if ((args.get(0) ?? 0n) === 0n) throw new Stop('stop');
      script.raise();
      throw new Stop('raise');
    },
  };
}

function argumentParser(script: Script): Value {
  const defaults = new Map<string, Value | undefined>();
  const valueOf = (name: string) =>
    defaults.has(name) ? script.variable(name, defaults.get(name)) : undefined;
  return new SparkObject('ArgumentParser', {
    add_argument(_, { positional, named }) {
      const flag = positional.map(asText).find((spelling) => !/^-\w$/.test(spelling)) ?? '';
      defaults.set(
        asText(named.get('dest') ?? flag.replace(/^--/, '').replaceAll('-', '_')),
        named.get('action') === 'store_true' ? false : named.get('default'),
      );
      return null;
    },
    parse_args: () => new SparkObject('the arguments', {}, valueOf),
  });
}

/** A name that the code does not define, or the value that was given for it. `[a, b]` is a list. */
export function undefinedValue(script: Script, name: string): Value {
  const given = own(script.options.variables ?? {}, name);
  if (given === undefined) return new Undefined(script, name);
  if (/^\[.*\]$/.test(given)) return given.slice(1, -1).match(/[^\s,'"]+/g) ?? [];
  const constants = new Map<string, Value>([
    ['True', true],
    ['False', false],
    ['None', null],
  ]);
  return constants.has(given) ? (constants.get(given) ?? null) : given;
}

const DELTA_METHODS = /^(merge|update|delete|toDF|vacuum|optimize|history)$/;

/**
 * A name that a pasted fragment uses and never defines. How it is used says whether it is a DataFrame, a DeltaTable
 * or text. It then stands for the relation, or the variable, of that name.
 */
class Undefined extends StandIn {
  override readonly hasEffects = true;
  readonly label: string;
  private readonly script: Script;
  private readonly alias: string | undefined;
  private frame: DataFrame | undefined;

  constructor(script: Script, name: string, alias?: string) {
    super();
    this.script = script;
    this.label = name;
    this.alias = alias;
  }

  get rows(): DataFrame {
    const { script, label, alias } = this;
    script.note(`${label} is not defined here, so it is taken for a table or view of that name.`);
    const relation = relationOf(script, label);
    return (this.frame ??= new DataFrame(alias === undefined ? relation : relation.nested(alias)));
  }

  override attribute(name: string): Value {
    if (name === 'alias')
      return new Builtin(name, (args) => new Undefined(this.script, this.label, args.text(0)));
    if (/^(info|debug|warn(ing)?|error|exception)$/.test(name))
      return new Builtin(name, () => new Opaque('a log entry'));
    if (DELTA_METHODS.test(name)) return new DeltaTable(this.script, this.label, this.alias).attribute(name);
    return this.frame || DataFrame.knows(name) ? this.rows.attribute(name) : this.refuse();
  }

  override item(key: Value): Value {
    return this.frame ? this.frame.item(key) : this.refuse();
  }

  override call(): never {
    throw new NotUnderstood(`The function ${this.label} is not defined in this code.`);
  }

  override text(): string {
    return asText(this.script.variable(this.label));
  }

  override truth(): never {
    return this.refuse();
  }

  protected override refuse(): never {
    this.script.variables.add(this.label);
    throw new NotUnderstood(`${this.label} is not defined in this code.`);
  }
}
