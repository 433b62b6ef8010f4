import { Option, type Command } from 'commander';
import { AGENT_FOLDERS } from '../../../installer/project/agents.ts';
import { commaList, examples, lazy } from '../../command.ts';

const AGENTS = Object.keys(AGENT_FOLDERS).join(', ');

export function register(program: Command): void {
  registerFinding(program.commandsGroup('Finding:'));
  registerInstalling(program.commandsGroup('Installing:'));
  registerChecking(program.commandsGroup('Checking what is installed:'));
  registerSigningIn(program.commandsGroup('Signing in:'));
}

function registerFinding(program: Command): void {
  program
    .command('search')
    .description('Find packages, best match first')
    .argument('[words...]', 'each must begin a word of the name, title, tags or description')
    .option('--namespace <name>', 'only in this namespace')
    .option('--tag <tag>', 'only with this tag')
    .addOption(new Option('--runtime <kind>', 'only with such scripts').choices(['python', 'node']))
    .addOption(new Option('--kind <kind>', 'only this kind of package').choices(['skill', 'adapter']))
    .option('--channel <name>', 'look in this channel (default: stable)')
    .option('--limit <count>', 'how many, up to 100 (default: 20)')
    .addHelpText('after', examples('search pdf forms', 'search --namespace acme --runtime python'))
    .action(lazy(() => import('./search.ts'), 'search'));
  program
    .command('info')
    .description("Show a package's versions, files, origin and findings")
    .argument('<package>', 'namespace/slug, with @VERSION for another than the latest')
    .option('--channel <name>', 'look in this channel (default: stable)')
    .addHelpText('after', examples('info acme/pdf', 'info acme/pdf@1.2.0'))
    .action(lazy(() => import('./info.ts'), 'info'));
  program
    .command('diff')
    .description('Show the new capabilities and changed files between two versions')
    .argument('<package>')
    .argument('<from>')
    .argument('<to>')
    .addHelpText('after', examples('diff acme/pdf 1.1.0 1.2.0'))
    .action(lazy(() => import('./diff.ts'), 'diff'));
}

function registerInstalling(program: Command): void {
  writingCommand(program, 'install')
    .description('Verify and install packages, or restore what the lockfile lists')
    .argument('[packages...]', 'namespace/slug, with @VERSION or @RANGE; namespace/* for all its skills')
    .option('--channel <name>', 'follow this channel (default: stable)')
    .option('--as <name>', "the folder's name, in place of the slug")
    .option('--dir <folder>', 'install into this folder')
    .option('--agent <names>', `install where these agents look: ${AGENTS}`, commaList)
    .option('--offline', 'use only the cache')
    .option('--require-signature', 'refuse unsigned versions')
    .option('--check', 'run an adapter, and install it only if it agrees with its manifest')
    .addHelpText(
      'after',
      examples(
        'install acme/pdf',
        'install acme/pdf@^1.2 --agent claude-code',
        "install 'acme/*' --global",
        'install',
      ),
    )
    .action(lazy(() => import('./install.ts'), 'install'));
  writingCommand(program, 'update')
    .description('Move to the best version within the recorded range and channel')
    .argument('[packages...]', 'default: all')
    .option('--dry-run', 'show what would change')
    .option('--require-signature', 'refuse unsigned versions')
    .option('--check', 'run an adapter, and update it only if it agrees with its manifest')
    .addHelpText('after', examples('update --dry-run', 'update acme/pdf'))
    .action(lazy(() => import('./update.ts'), 'update'));
  writingCommand(program, 'rollback')
    .description('Go back one installed version')
    .argument('<package>')
    .option('--offline', 'use only the cache')
    .addHelpText('after', examples('rollback acme/pdf'))
    .action(lazy(() => import('./rollback.ts'), 'rollback'));
  writingCommand(program, 'remove')
    .description('Delete installed packages and take them out of the lockfile')
    .argument('<packages...>')
    .addHelpText('after', examples('remove acme/pdf', "remove 'acme/*'"))
    .action(lazy(() => import('./remove.ts'), 'remove'));
}

function registerChecking(program: Command): void {
  projectCommand(program, 'list')
    .description('List the installed packages')
    .addHelpText('after', examples('list', 'list --global'))
    .action(lazy(() => import('./list.ts'), 'list'));
  projectCommand(program, 'outdated')
    .description('List the packages that have a newer version')
    .addHelpText('after', examples('outdated'))
    .action(lazy(() => import('./outdated.ts'), 'outdated'));
  projectCommand(program, 'verify')
    .description('Compare every installed file with the lockfile, offline')
    .addHelpText('after', examples('verify'))
    .action(lazy(() => import('./verify.ts'), 'verify'));
  projectCommand(program, 'audit')
    .description('Report advisories, and quarantine revoked copies')
    .addHelpText('after', examples('audit', 'audit --global'))
    .action(lazy(() => import('./audit.ts'), 'audit'));
  projectCommand(program, 'trust')
    .description("Pin a registry's present signing keys")
    .argument('[registry]', 'its address, or a package from it (default: all in the lockfile)')
    .addHelpText('after', examples('trust', 'trust https://skills.example.org'))
    .action(lazy(() => import('./trust.ts'), 'trust'));
}

function registerSigningIn(program: Command): void {
  program
    .command('login')
    .description('Save a registry and your token for it')
    .argument('[url]', "the registry's address")
    .option('--token <token>', 'the token (default: SKILL_REGISTRY_TOKEN, standard input or a prompt)')
    .option('--web', 'print a link that signs you in to the web UI once')
    .addHelpText(
      'after',
      examples(
        'login https://skills.example.org',
        'login https://skills.example.org < token.txt',
        'login --web',
      ),
    )
    .action(lazy(() => import('./login.ts'), 'login'));
  program
    .command('logout')
    .description("Forget a registry's saved token")
    .argument('[url]', "the registry's address")
    .addHelpText('after', examples('logout', 'logout https://skills.example.org'))
    .action(lazy(() => import('./login.ts'), 'logout'));
}

function projectCommand(program: Command, name: string): Command {
  return program.command(name).option('-g, --global', 'under your home folder, not in this project');
}

function writingCommand(program: Command, name: string): Command {
  return projectCommand(program, name).option(
    '--force',
    'discard local edits, and whatever else is in the way',
  );
}
