import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Session } from '../../../src/formats/api/session-actions.ts';
import { allows, type Grant, type Permission } from '../../../src/formats/permissions.ts';
import { client, queryClient, SESSION_KEY } from './client.ts';

export function useSessionQuery(): UseQueryResult<Session> {
  return useQuery({ queryKey: SESSION_KEY, queryFn: () => client.session('get') });
}

/** For pages: the shell shows none until the session is known. */
export function useSession(): Session {
  const { data } = useSessionQuery();
  if (!data) throw new Error('useSession was called outside the shell.');
  return data;
}

export function useGrants(): Grant[] {
  return useSession().user?.grants ?? [];
}

/** Decides what to offer; the server decides what happens. A null namespace means all of them. */
export function useCan(): (permission: Permission, namespace: string | null) => boolean {
  const grants = useGrants();
  return (permission, namespace) => allows(grants, permission, namespace);
}

export async function signIn(proof: { token: string } | { code: string }): Promise<void> {
  become(await client.session('signIn', proof));
}

export async function signOut(): Promise<void> {
  become(await client.session('signOut'));
}

/** Nothing that the last user could see stays in memory for the next. */
function become(session: Session): void {
  queryClient.removeQueries({ predicate: (query) => query.queryKey[0] !== SESSION_KEY[0] });
  queryClient.setQueryData(SESSION_KEY, session);
}
