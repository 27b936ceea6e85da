import { attributeOf, callWith } from '../python/builtins.ts';
import { Args, asDict, asText, itemsOf, refuse, type Value } from '../python/values.ts';
import { DataFrame, frameOf } from './dataframe.ts';
import type { Script } from './script.ts';
import { Opaque, SparkObject } from './session.ts';
import { relationOf } from './views.ts';

/** Calls a chain of methods, each with its arguments. */
function chain(start: Value, ...calls: (readonly [name: string, args: Args])[]): Value {
  return calls.reduce((value, [name, args]) => callWith(attributeOf(value, name), args), start);
}

const optionsOf = (value: Value) =>
  new Map([...asDict(value ?? new Map())].map(([key, given]) => [asText(key), given]));

/** AWS Glue's `GlueContext`. A DynamicFrame is taken for the DataFrame that it converts to and from. */
export function glueContext(script: Script): Value {
  const reads = new SparkObject('create_dynamic_frame', {
    from_catalog(_, args) {
      args.only('database', 'table_name', 'transformation_ctx');
      return new DataFrame(relationOf(script, `${args.text(0, 'database')}.${args.text(1, 'table_name')}`));
    },
    from_options(_, args) {
      const connection = optionsOf(args.get(1, 'connection_options'));
      if (args.text(0, 'connection_type') !== 's3') refuse(`Reading ${args.text(0, 'connection_type')}`);
      for (const key of connection.keys())
        if (!/^(paths|recurse|group\w+)$/.test(key)) refuse(`The option ${key}`);
      const spellings = new Map([
        ['withHeader', 'header'],
        ['separator', 'sep'],
        ['quoteChar', 'quote'],
      ]);
      const options = new Map(
        [...optionsOf(args.get(3, 'format_options'))].map(([key, value]) => [
          spellings.get(key) ?? key,
          value,
        ]),
      );
      return chain(
        attributeOf(script.session, 'read'),
        ['format', new Args([args.get(2, 'format')])],
        ['load', new Args(itemsOf(connection.get('paths') ?? null), options)],
      );
    },
  });
  // The marketplace's connectors name their format by its class, and append.
  const writes = new SparkObject('write_dynamic_frame', {
    from_options(_, args) {
      const options = optionsOf(args.get(2, 'connection_options'));
      const format = options.get('className') ?? refuse(`Writing to ${args.text(1, 'connection_type')}`);
      const writer = new DataFrame(frameOf(args.get(0, 'frame'))).attribute('write');
      return chain(writer, ['save', new Args([options.get('path') ?? null, format, 'append'], options)]);
    },
  });
  const properties = new Map([
    ['spark_session', script.session],
    ['create_dynamic_frame', reads],
    ['create_data_frame', reads],
    ['write_dynamic_frame', writes],
  ]);
  return new SparkObject('GlueContext', { get_logger: () => new Opaque('a logger') }, (name) =>
    properties.get(name),
  );
}
