import { InvalidArgumentError, type Command } from 'commander';
import { examples, lazy } from '../../command.ts';

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

export function register(program: Command): void {
  program.commandsGroup("Running a registry (these read the server's settings):");
  program
    .command('serve')
    .description('Migrate the database and serve the registry')
    .option('--host <host>', 'the address to listen on', '127.0.0.1')
    .option('--port <port>', 'the port; 0 takes a free one', parsePort, 7400)
    .option('--examples', 'publish the example skills once, into the namespace examples')
    .addHelpText('after', examples('serve --examples', 'serve --host 0.0.0.0 --port 8080'))
    .action(lazy(() => import('./serve.ts'), 'serve'));
  program
    .command('backup')
    .description('Write one consistent archive of rows and blobs, also while the registry serves')
    .argument('<file>', 'the archive to write')
    .addHelpText('after', examples('backup registry.backup'))
    .action(lazy(() => import('./backup.ts'), 'backup'));
  program
    .command('restore')
    .description('Restore a backup into an empty registry, on any backends')
    .argument('<file>', 'the archive to read')
    .addHelpText('after', examples('restore registry.backup'))
    .action(lazy(() => import('./backup.ts'), 'restore'));
  program
    .command('fsck')
    .description('Hash every blob against its row')
    .addHelpText('after', examples('fsck', 'fsck --json'))
    .action(lazy(() => import('./fsck.ts'), 'fsck'));
  program
    .command('gc')
    .description('Run maintenance now: recover, sync what is due, prune and collect')
    .addHelpText('after', examples('gc'))
    .action(lazy(() => import('./gc.ts'), 'gc'));
  program
    .command('keys')
    .description('Manage signing keys')
    .addHelpText('after', examples('keys generate'))
    .command('generate')
    .description('Print a new Ed25519 key pair as settings')
    .addHelpText('after', examples('keys generate > signing.env'))
    .action(lazy(() => import('./keys.ts'), 'generate'));
}
