import { outcomeOf, RegistryError, type Problem } from '../../formats/api/errors.ts';
import { JOBS } from './jobs.ts';

export type JobName = keyof typeof JOBS;
export type JobInput<N extends JobName> = Parameters<(typeof JOBS)[N]>[0];
export type JobOutput<N extends JobName> = Awaited<ReturnType<(typeof JOBS)[N]>>;

/** An error loses its class on the way between threads, so a refusal travels as data. */
export type Reply = { output: unknown } | { problem: Problem };

export default async function work({ name, input }: { name: JobName; input: never }): Promise<Reply> {
  const output = await outcomeOf<unknown>(() => JOBS[name](input));
  return output instanceof RegistryError ? { problem: output.toJSON() } : { output };
}
