// Which records can be written directly, and by which use case. All others change only through actions.
import { z } from 'zod';
import * as field from '../../formats/api/fields.ts';
import { parseOrRefuse } from '../../formats/api/parse.ts';
import type { Resource } from '../../formats/api/records.ts';
import type { Caller } from '../access/authenticator.ts';
import { createToken, removeToken } from '../access/tokens.ts';
import { createUser, removeUser, updateUser } from '../access/users.ts';
import type { Registry } from '../registry.ts';
import { updatePolicy } from '../review/policy.ts';
import { createDefinition, removeDefinition, updateDefinition } from '../sources/definitions.ts';
import { createRepository, removeRepository, updateRepository } from '../sources/repositories.ts';
import { createSource, removeSource, updateSource } from '../sources/sources.ts';

export const MUTATIONS = ['create', 'update', 'destroy'] as const;
export type Mutation = (typeof MUTATIONS)[number];

interface Written {
  id: number;
  /** A new token's secret, which is shown this once. */
  token?: string;
}

type Values = Record<string, unknown>;
type Write = (registry: Registry, caller: Caller, key: unknown, values: Values) => Promise<Written>;

const Key = z.object({ filterByTk: field.id });

function creating(create: (registry: Registry, caller: Caller, values: Values) => Promise<number>): Write {
  return async (registry, caller, _key, values) => ({ id: await create(registry, caller, values) });
}

function changing(
  change: (registry: Registry, caller: Caller, id: number, values: Values) => Promise<void>,
): Write {
  return async (registry, caller, key, values) => {
    const { filterByTk: id } = parseOrRefuse(Key, { filterByTk: key }, 'INVALID_REQUEST');
    await change(registry, caller, id, values);
    return { id };
  };
}

export const WRITES: Partial<Record<Resource, Partial<Record<Mutation, Write>>>> = {
  gitRepositories: {
    create: creating(createRepository),
    update: changing(updateRepository),
    destroy: changing(removeRepository),
  },
  skillDefinitions: {
    create: creating(createDefinition),
    update: changing(updateDefinition),
    destroy: changing(removeDefinition),
  },
  skillRegistrySources: {
    create: creating(createSource),
    update: changing(updateSource),
    destroy: changing(removeSource),
  },
  skillRegistryNamespaces: { update: async (...args) => ({ id: await updatePolicy(...args) }) },
  users: { create: creating(createUser), update: changing(updateUser), destroy: changing(removeUser) },
  tokens: {
    create: async (registry, caller, _key, values) => {
      const { id, secret } = await createToken(registry, caller, values);
      return { id, token: secret };
    },
    destroy: changing(removeToken),
  },
};
