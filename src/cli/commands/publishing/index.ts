import { Argument, InvalidArgumentError, Option, type Command } from 'commander';
import { commaList, examples, lazy } from '../../command.ts';
import {
  channelOption,
  credentialOption,
  knownHostsOption,
  namespaceOption,
  parseChannel,
  verboseOption,
} from './options.ts';

const PACKAGE = ['<package>', 'namespace/slug'] as const;
const VERSION = ['<package@version>', 'one exact version'] as const;
const PATH = ['<path>', 'a folder of one or many packages, or a ZIP'] as const;

export function register(program: Command): void {
  program.commandsGroup('Publishing:');
  registerIntake(program);
  registerReview(program);
  registerVersions(program);
}

function withIntakeOptions(command: Command): Command {
  return command
    .addOption(namespaceOption('the namespace that the packages go to').makeOptionMandatory())
    .option('--publish', 'publish what is ready')
    .addOption(channelOption())
    .option('--private', 'make new packages private')
    .option('--rename-conflicts', 'give folders whose name is taken a free one, made from their path')
    .addOption(verboseOption());
}

function registerIntake(program: Command): void {
  withIntakeOptions(program.command('import'))
    .description('Take in every package of a git repository')
    .argument('<url>', "a git URL, a GitHub /tree/ link or a local repository's path")
    .option('--ref <ref>', "a branch, tag or commit (default: the remote's HEAD)")
    .option('--path <folder>', 'look only in this folder')
    .addOption(credentialOption())
    .addOption(knownHostsOption())
    .addHelpText(
      'after',
      examples(
        'import https://github.com/acme/skills --namespace acme --publish',
        'import https://github.com/acme/tools/tree/main/skills --namespace acme',
        'import git@git.example.org:acme/skills.git -n acme --credential-file key --known-hosts hosts',
      ),
    )
    .action(lazy(() => import('./import.ts'), 'importCommand'));
  withIntakeOptions(program.command('push'))
    .description('Upload the packages in a local folder or ZIP')
    .argument(...PATH)
    .addHelpText(
      'after',
      examples(
        'push ./my-skill --namespace acme --publish',
        'push skills.zip -n acme --publish --channel beta',
      ),
    )
    .action(lazy(() => import('./push.ts'), 'push'));
  program
    .command('check')
    .description('Show offline what push would make of a folder or ZIP')
    .argument(...PATH)
    .addOption(namespaceOption('show full package names, in this namespace'))
    .addOption(verboseOption())
    .addHelpText('after', examples('check ./my-skill', 'check . --verbose'))
    .action(lazy(() => import('./check.ts'), 'check'));
  program
    .command('sync')
    .description('Fetch a source again and refresh its packages')
    .argument('<source>', 'its id or name, from `skillreg source list`')
    .addOption(namespaceOption('where to look for the name'))
    .addOption(verboseOption())
    .addHelpText('after', examples('sync 3', 'sync skills --namespace acme'))
    .action(lazy(() => import('./sync.ts'), 'sync'));
  program
    .command('publish')
    .description("Publish a package's synced content as an immutable version")
    .argument(...PACKAGE)
    .option('--version <version>', 'its number (default: the declared one, or the next patch)')
    .addOption(channelOption())
    .option('--changelog <text>', 'what changed')
    .addHelpText(
      'after',
      examples('publish acme/pdf', 'publish acme/pdf --version 2.0.0-rc.1 --channel beta'),
    )
    .action(lazy(() => import('./publish.ts'), 'publish'));
}

function digestOption(description: string): Option {
  return new Option('--digest <digest>', description).argParser((text) => {
    const hex = /^(?:sha256:)?([0-9a-f]{64})$/.exec(text.trim().toLowerCase())?.[1];
    if (!hex) throw new InvalidArgumentError('Use the whole digest that `skillreg review show` prints.');
    return `sha256:${hex}`;
  });
}

function registerReview(program: Command): void {
  const load = (): Promise<typeof import('./review.ts')> => import('./review.ts');
  const review = program
    .command('review')
    .description('Approve or reject content before it is published')
    .addHelpText('after', examples('review list', 'review show acme/pdf', 'review approve acme/pdf'));
  review
    .command('list')
    .description('List what waits for an approval or a waiver')
    .addOption(namespaceOption())
    .addHelpText('after', examples('review list --namespace acme'))
    .action(lazy(load, 'list'));
  review
    .command('show')
    .description('Show new capabilities, findings, decisions and the diff')
    .argument(...PACKAGE)
    .addOption(digestOption('fail unless the content has this digest'))
    .option('--no-patch', 'name the changed files only')
    .addHelpText('after', examples('review show acme/pdf'))
    .action(lazy(load, 'show'));
  review
    .command('approve')
    .description('Approve one exact digest')
    .argument(...PACKAGE)
    .addOption(digestOption('the content that you read; required without a terminal'))
    .option('--waive <rule>', "let this rule's blocking findings through; repeatable", commaList)
    .option('--reason <text>', 'why; required with --waive')
    .addHelpText(
      'after',
      examples(
        'review approve acme/pdf',
        'review approve acme/pdf --digest "$DIGEST" --waive credential --reason "A revoked sample key"',
      ),
    )
    .action(lazy(load, 'approve'));
  review
    .command('reject')
    .description('Reject one exact digest, cancelling its approvals')
    .argument(...PACKAGE)
    .addOption(digestOption('the content that you read (default: the present one)'))
    .option('--reason <text>', 'why')
    .addHelpText('after', examples('review reject acme/pdf --reason "Sends documents to a new host"'))
    .action(lazy(load, 'reject'));
}

function registerVersions(program: Command): void {
  const load = (): Promise<typeof import('./versions.ts')> => import('./versions.ts');
  program
    .command('promote')
    .description('Move a version to another channel')
    .argument(...VERSION)
    .argument('<channel>', 'such as stable', parseChannel)
    .addHelpText('after', examples('promote acme/pdf@2.0.0 stable'))
    .action(lazy(load, 'promote'));
  program
    .command('visibility')
    .description('Make a package public or private')
    .argument(...PACKAGE)
    .addArgument(new Argument('<visibility>', 'who may see it').choices(['public', 'private']))
    .addHelpText('after', examples('visibility acme/pdf private'))
    .action(lazy(load, 'visibility'));
  program
    .command('deprecate')
    .description('Warn users off a version that stays available')
    .argument(...VERSION)
    .option('--reason <text>', 'shown to its users')
    .option('--undo', 'remove the mark')
    .addHelpText(
      'after',
      examples('deprecate acme/pdf@1.0.0 --reason "Use 2.x"', 'deprecate acme/pdf@1.0.0 --undo'),
    )
    .action(lazy(load, 'deprecate'));
  program
    .command('yank')
    .description('Withdraw a version for good; installed copies keep working')
    .argument(...VERSION)
    .option('--reason <text>', 'shown to its users')
    .addHelpText('after', examples('yank acme/pdf@1.2.0 --reason "Corrupts forms"'))
    .action(lazy(load, 'yank'));
  program
    .command('revoke')
    .description('Withdraw a version for good, and quarantine installed copies')
    .argument(...VERSION)
    .requiredOption('--reason <text>', 'shown to its users')
    .addHelpText('after', examples('revoke acme/pdf@1.2.0 --reason "Leaks documents"'))
    .action(lazy(load, 'revoke'));
  program
    .command('purge')
    .description("Erase a revoked version's content")
    .argument(...VERSION)
    .addHelpText('after', examples('purge acme/pdf@1.2.0'))
    .action(lazy(load, 'purge'));
}
