import { createRequire } from 'node:module';
import type * as Preset from '@secretlint/secretlint-rule-preset-recommend';

type Rule = (typeof Preset.rules)[number];
type Context = Parameters<Rule['create']>[0];
type Source = Parameters<NonNullable<ReturnType<Rule['create']>['file']>>[0];

export interface Token {
  start: number;
  value: string;
}

let preset: typeof Preset | undefined;

/**
 * Runs one rule of secretlint's preset. Rules are called directly because secretlint's engine keeps
 * profiling entries for every call until the process ends, and obeys comments that switch rules off.
 */
export function runSecretlintRule(name: string, content: string): Token[] {
  preset ??= createRequire(import.meta.url)('@secretlint/secretlint-rule-preset-recommend') as typeof Preset;
  const rule = preset.rules.find(({ meta }) => meta.id === `@secretlint/secretlint-rule-${name}`);
  if (!rule) throw new Error(`secretlint's preset has no rule named ${name}.`);

  const tokens: Token[] = [];
  const context: Context = {
    sharedOptions: {},
    createTranslator: () => (id, data) => ({ message: '', messageId: String(id), data }),
    ignore: () => undefined,
    report({ message, range: [start, end] }) {
      if (message.messageId === 'AWSAccountID') return;
      // This report's range has the key's length but starts at the variable's name.
      const key = message.messageId === 'AWSSecretAccessKey' && (message.data as { KEY: string }).KEY;
      if (key) tokens.push({ start: content.indexOf(key, start), value: key });
      else tokens.push({ start, value: content.slice(start, end) });
    },
  };
  const source = { content, filePath: 'text', ext: '', contentType: 'text' } as Source;
  void rule.create(context, { enableIDScanRule: true }).file?.(source);
  return tokens;
}
