import type { Command } from 'commander';
import { examples } from '../../command.ts';

/** A subcommand with its examples. Each example is what follows the subcommand's name. */
export function subcommand(parent: Command, name: string, description: string, ...uses: string[]): Command {
  const path = [parent.parent && parent.name(), name].filter(Boolean).join(' ');
  return parent
    .command(name)
    .description(description)
    .addHelpText('after', examples(...uses.map((use) => `${path} ${use}`.trimEnd())));
}
