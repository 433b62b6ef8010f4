import type { Command } from 'commander';
import { examples, lazy } from '../../command.ts';

export function register(program: Command): void {
  program.commandsGroup('Signing in:');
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
