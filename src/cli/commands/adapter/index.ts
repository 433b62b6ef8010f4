import type { Command } from 'commander';
import { examples, lazy } from '../../command.ts';

const ALLOW_UNKNOWN_TYPES = [
  '--manifest-allow-unknown-types',
  'accept a schema field of an unknown type',
] as const;
const TIMEOUT = [
  '--timeout <seconds>',
  'how long the binary may take to start, and to answer',
  '30',
] as const;

export function register(program: Command): void {
  program.commandsGroup('Adapters:');
  const adapter = program
    .command('adapter')
    .description("Check an adapter's manifest and binary, offline")
    .addHelpText(
      'after',
      examples('adapter validate adapter.yaml', 'adapter verify ./my-adapter --manifest adapter.yaml'),
    );
  adapter
    .command('validate')
    .description('List every fault in an adapter.yaml')
    .argument('<file>', 'the manifest, or the folder that holds it')
    .option(...ALLOW_UNKNOWN_TYPES)
    .addHelpText('after', examples('adapter validate adapter.yaml', 'adapter validate . --json'))
    .action(lazy(() => import('./manifest.ts'), 'validate'));
  adapter
    .command('annotations')
    .description('Print the OCI annotations of an adapter.yaml')
    .argument('<file>', 'the manifest, or the folder that holds it')
    .option(...ALLOW_UNKNOWN_TYPES)
    .addHelpText('after', examples('adapter annotations adapter.yaml --json'))
    .action(lazy(() => import('./manifest.ts'), 'annotations'));
  adapter
    .command('inspect')
    .description('Run an adapter and print its answer to Info')
    .argument('<binary>', "the adapter's executable")
    .option(...TIMEOUT)
    .addHelpText('after', examples('adapter inspect bin/linux/amd64/my-adapter'))
    .action(lazy(() => import('./binary.ts'), 'inspect'));
  adapter
    .command('verify')
    .description('Run an adapter and compare its answer to Info with its manifest')
    .argument('<binary>', "the adapter's executable")
    .option('--manifest <file>', 'the manifest (default: what the binary prints with --emit-manifest)')
    .option('--lenient', 'only warn about fields that the binary leaves empty')
    .option(...ALLOW_UNKNOWN_TYPES)
    .option(...TIMEOUT)
    .addHelpText('after', examples('adapter verify bin/linux/amd64/my-adapter --manifest adapter.yaml'))
    .action(lazy(() => import('./binary.ts'), 'verify'));
}
