import { useNavigate } from 'react-router';
import { syncSource } from '../../../../src/client/workflows/follow-run.ts';
import { whenFree } from '../../../../src/client/workflows/waiting.ts';
import type { RecordOf } from '../../../../src/formats/api/records.ts';
import { client } from '../../api/client.ts';
import { useCan } from '../../api/session.ts';

export type Definition = RecordOf<'skillDefinitions'>;

/** Syncs a definition that was just saved, as `push` does, and opens its item for review and publishing. */
export function useStage(): (definition: Definition) => Promise<string> {
  const can = useCan();
  const navigate = useNavigate();
  return async ({ id, name, namespace, registryExportEnabled }) => {
    if (!namespace || !registryExportEnabled || !can('manage', namespace)) {
      await navigate('/-/hub');
      return `Saved ${name}.`;
    }
    const { sourceId } = await whenFree(() =>
      client.admin('connectDefinitions', { namespace, skillDefinitionIds: [id] }),
    );
    await whenFree(() => syncSource(client, sourceId));
    const [item] = await client.records('skillRegistrySourceItems').all({ sourceId, externalKey: name });
    await navigate(`/-/sources/${sourceId}${item ? `/items/${item.id}` : ''}`);
    return `Saved and synced ${name}.`;
  };
}
