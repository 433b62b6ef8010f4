import { beforeAll, describe, expect, it } from 'vitest';
import { RECORDS } from '../src/formats/api/records.ts';
import { adapterFiles } from './support/adapters.ts';
import { skillMd } from './support/git.ts';
import { DATABASES, startRegistry } from './support/registry.ts';

const INDEX = '.well-known/agent-skills/index.json';
const ABSENT_ID = '999999';
const action = (name, query) => `/api/skillRegistryPublic:${name}?${new URLSearchParams(query)}`;
const skill = (name) => ({
  [`${name}/SKILL.md`]: skillMd(name, `A guide to ${name}.`, { version: '1.0.0', tags: [name] }),
});

/** All of an answer that doesn't just count or date the requests. */
function observable({ status, headers, bytes }) {
  const lasting = Object.entries(headers).filter(
    ([name]) => !/^(date|x-request-id|ratelimit-re.*)$/.test(name),
  );
  return { status, headers: Object.fromEntries(lasting), body: String(bytes) };
}

describe.each(DATABASES)('on %s', (database) => {
  let registry, insider, rival, outsiders, adapter, secret, catalogBefore;

  /** Every address that tells of one namespace's skill and adapter. */
  function addressesOf(namespace, skillSlug, adapterSlug) {
    const named = {
      package: `${namespace}/${skillSlug}`,
      version: '1.0.0',
      path: 'SKILL.md',
      from: '1.0.0',
      to: '1.0.0',
    };
    const oci = `/v2/${namespace}/${adapterSlug}`;
    return [
      ...['get', 'versions', 'version', 'download', 'file', 'diff', 'advisories', 'downloadsPerDay'].map(
        (name) => action(name, named),
      ),
      action('version', { ...named, version: '9.9.9' }),
      action('file', { ...named, path: 'absent.md' }),
      action('versions', { ...named, cursor: 'malformed' }),
      action('download', { package: `${namespace}/${adapterSlug}` }),
      action('list', { namespace, q: skillSlug }),
      action('list', { namespace, tag: skillSlug }),
      action('search', { q: `${namespace} ${adapterSlug}`, kind: 'adapter' }),
      `/${namespace}/${skillSlug}`,
      `/${namespace}/${INDEX}`,
      `/${namespace}/${skillSlug}/${INDEX}`,
      `/${namespace}/${skillSlug}@1.0.0/${INDEX}`,
      `/.well-known/agent-skills/${namespace}/${skillSlug}/1.0.0/skill.zip`,
      `/v2/${namespace}/${skillSlug}/tags/list`,
      `${oci}/tags/list`,
      `${oci}/tags/list?n=many`,
      `${oci}/manifests/latest`,
      `${oci}/manifests/${adapter.artifactDigest}`,
      `${oci}/blobs/${adapter.manifestDigest}`,
      `${oci}/referrers/${adapter.artifactDigest}`,
    ];
  }

  async function catalogOf(options) {
    const firstPage = await registry.read('list', { limit: 1 }, options);
    const addresses = [
      action('list', {}),
      action('list', { limit: 2 }),
      action('list', { limit: 1, cursor: firstPage.json.meta.nextCursor }),
      action('list', { kind: 'adapter' }),
      action('search', { q: 'guide' }),
      action('advisories', {}),
      `/acme/${INDEX}`,
    ];
    return [firstPage, ...(await Promise.all(addresses.map((path) => registry.http(path, options))))].map(
      observable,
    );
  }

  beforeAll(async () => {
    registry = await startRegistry({ database });
    insider = await registry.addUser('insider', 'read:acme', 'read:stealth');
    rival = await registry.addUser('rival', 'manage:rival', 'provide:rival');
    const headers = { 'x-requested-with': 'skillreg' };
    const signedIn = await registry.http('/api/session:signIn', { body: { token: rival.token }, headers });
    const grants = [{ permission: 'publish', namespace: 'acme' }];
    outsiders = {
      'an anonymous caller': {},
      "another team's token": { token: rival.token },
      "another team's browser": { headers: { cookie: signedIn.headers['set-cookie'].split(';')[0] } },
      "an admin's token without read": {
        token: (await registry.admin.records('tokens').create({ grants })).token,
      },
    };

    await registry.publish({
      ...skill('pdf'),
      ...skill('xlsx'),
      ...adapterFiles({ folder: 'open', name: 'open' }),
    });
    catalogBefore = await Promise.all(Object.values(outsiders).map(catalogOf));
    secret = await registry.publish(
      { ...skill('merger'), ...adapterFiles({ folder: 'tides' }) },
      { private: true },
    );
    await registry.import(secret.repository, { namespace: 'stealth', private: true });
    await registry.act('deprecate', 'acme/merger@1.0.0', { reason: 'Called off' });
    adapter = await registry.version('acme/tides@1.0.0');
  }, 300_000);

  describe('a private package', () => {
    it.each([
      'an anonymous caller',
      "another team's token",
      "another team's browser",
      "an admin's token without read",
    ])('looks absent to %s, right after an insider has read it', async (who) => {
      const absent = [
        ...addressesOf('acme', 'absent', 'absent'),
        ...addressesOf('nobody', 'merger', 'tides'),
      ];
      const present = [
        ...addressesOf('acme', 'merger', 'tides'),
        ...addressesOf('stealth', 'merger', 'tides'),
      ];
      let readInside = 0;
      for (const [index, path] of present.entries()) {
        const inside = await registry.http(path, insider);
        if (inside.status === 200) readInside++;
        const conditions = [
          {},
          { 'if-none-match': '*' },
          { 'if-none-match': inside.headers.etag ?? '"none"' },
        ];
        const variants = [{ method: 'HEAD' }, ...conditions.map((headers) => ({ headers }))];
        await Promise.all(
          variants.map(async ({ method, headers }) => {
            const options = { ...outsiders[who], method, headers: { ...outsiders[who].headers, ...headers } };
            const [one, other] = await Promise.all(
              [path, absent[index]].map((address) => registry.http(address, options)),
            );
            expect(observable(one), path).toEqual(observable(other));
          }),
        );
      }
      // Six of each set are refused to an insider too, for a fault of their own.
      expect(readInside).toBe(present.length - 12);
    });

    it('changes no list, cursor, ETag, search, advisory or index of an outsider', async () => {
      expect(JSON.stringify(await catalogOf(insider))).toContain('acme/merger');
      expect(await Promise.all(Object.values(outsiders).map(catalogOf))).toEqual(catalogBefore);
    });

    it("stays hidden behind an insider's cursor, and behind a public adapter's name", async () => {
      const { json } = await registry.read('list', { limit: 1 }, insider);
      const { data } = await registry.read('list', { cursor: json.meta.nextCursor });
      expect(data.map(({ name }) => name).sort()).toEqual(['acme/pdf', 'acme/xlsx']);
      for (const part of [`manifests/${adapter.artifactDigest}`, `blobs/${adapter.manifestDigest}`]) {
        expect((await registry.http(`/v2/acme/tides/${part}`, insider)).status).toBe(200);
        expect((await registry.http(`/v2/acme/open/${part}`)).status).toBe(404);
      }
    });

    it('is never sent in a way that a shared cache may keep', async () => {
      for (const path of addressesOf('acme', 'merger', 'tides').filter((path) => path !== '/acme/merger')) {
        const { headers } = await registry.http(path, insider);
        expect(headers['cache-control'], path).toMatch(/^(private,|no-store)/);
      }
    });

    it('vanishes from every face the moment it is made private', async () => {
      await registry.publish(
        { ...skill('brief'), ...adapterFiles({ folder: 'tides' }) },
        { namespace: 'flip' },
      );
      const answers = (namespace) =>
        Promise.all(
          addressesOf(namespace, 'brief', 'tides').map(async (path) => observable(await registry.http(path))),
        );
      expect((await answers('flip')).filter(({ status }) => status === 200)).toHaveLength(21);
      for (const name of ['flip/brief', 'flip/tides'])
        await registry.admin.admin('setVisibility', { package: name, visibility: 'private' });
      expect(await answers('flip')).toEqual(await answers('nobody'));
    });
  });

  it("keeps a repository's address and the publisher's name from anonymous callers", async () => {
    const { data } = await registry.read('version', { package: 'acme/pdf', version: '1.0.0' });
    expect(data.provenance).toMatchObject({ repositoryUrl: null, publishedBy: null });
  });

  describe("one team's author", () => {
    const post = (route, body) => registry.http(`/api/${route}`, { token: rival.token, body });
    const codeOf = async (route, body) => (await post(route, body)).code;
    const theirs = {};
    const own = {};
    const fields = { description: 'Takes notes.', instructions: 'Write.', registryExportEnabled: true };

    beforeAll(async () => {
      const definitions = registry.admin.records('skillDefinitions');
      theirs.definition = await definitions.create({ name: 'their-notes', namespace: 'acme', ...fields });
      theirs.unowned = await definitions.create({ name: 'unowned-notes', ...fields });
      theirs.source = await registry.admin.records('skillRegistrySources').get(secret.sourceId);
      await registry.admin.records('skillRegistryNamespaces').update('acme', {});
      await registry.act('install', 'acme/merger@1.0.0');

      const create = (resource, values) =>
        rival.client.records(resource).create({ namespace: 'rival', ...values });
      own.definition = await create('skillDefinitions', { name: 'notes', ...fields });
      own.repository = await create('gitRepositories', { url: 'https://git.example/rival/skills' });
      own.source = await create('skillRegistrySources', { name: 'hub', providerType: 'skill-hub' });
      await rival.client.admin('sync', { sourceId: own.source.id });
      own.items = await rival.client.records('skillRegistrySourceItems').all();
    });

    it("finds only their own team's records, in lists and counts", async () => {
      expect(own.items.map((item) => item.package)).toEqual(['rival/notes']);
      const counts = {};
      for (const resource of Object.keys(RECORDS)) {
        const { json, code } = await registry.http(`/api/${resource}:list`, rival);
        expect(JSON.stringify(json)).not.toMatch(/acme|stealth|merger|insider|unowned/);
        counts[resource] = code ?? json.meta.count;
      }
      expect(counts).toMatchObject({
        gitRepositories: 1,
        skillDefinitions: 1,
        skillRegistryPackages: 1,
        skillRegistryVersions: 0,
        skillRegistryInstallations: 0,
        tokens: 1,
      });
      expect(await rival.client.records('skillRegistryPackages').all({ namespace: 'acme' })).toEqual([]);
    });

    it("cannot tell another team's record from an absent one", async () => {
      const item = secret.items[0].id;
      const cases = [
        [(id) => post('skillRegistryAdmin:sync', { sourceId: id }), secret.sourceId],
        [(id) => post('skillRegistryAdmin:retry', { syncRunId: id }), secret.runId],
        [(id) => post('skillRegistryAdmin:candidate', { sourceItemId: id }), item],
        [(id) => post('skillRegistryAdmin:publish', { sourceItemId: id }), item],
        [(id) => post('skillRegistryAdmin:yank', { versionId: id }), adapter.id],
        [(id) => post('skillRegistryAdmin:install', { versionId: id }), adapter.id],
        [(id) => post('skillDefinitions:update', { filterByTk: id }), theirs.definition.id],
        [(id) => registry.http(`/api/skillRegistryVersions:get?filterByTk=${id}`, rival), adapter.id],
        [
          (id) =>
            post('skillRegistryAdmin:connectDefinitions', { namespace: 'rival', skillDefinitionIds: [id] }),
          theirs.definition.id,
        ],
        [
          (slug) =>
            post('skillRegistryAdmin:setVisibility', { package: `acme/${slug}`, visibility: 'private' }),
          'merger',
        ],
        [
          (slug) =>
            post('skillRegistryAdmin:resolve', { sourceItemId: own.items[0].id, namespace: 'acme', slug }),
          'merger',
        ],
      ];
      for (const [ask, present] of cases) {
        const answer = observable(await ask(present));
        expect([403, 404]).toContain(answer.status);
        expect(answer).toEqual(observable(await ask(ABSENT_ID)));
      }
    });

    it("cannot export another team's records, or ones that have no team", async () => {
      const configs = [
        ['git-manager', theirs.source.providerConfig],
        ['skill-hub', { skillDefinitionIds: [own.definition.id, theirs.definition.id] }],
        ['skill-hub', { skillDefinitionIds: [theirs.unowned.id] }],
      ];
      for (const [providerType, providerConfig] of configs) {
        const values = { name: 'borrowed', namespace: 'rival', providerType, providerConfig };
        expect(await codeOf('skillRegistrySources:create', values)).toBe('SOURCE_EXPORT_NOT_GRANTED');
        expect(await codeOf('skillRegistrySources:update', { filterByTk: own.source.id, values })).toBe(
          'SOURCE_EXPORT_NOT_GRANTED',
        );
      }
    });

    it("gets nothing from a source that an admin has pointed at another team's repository", async () => {
      const { providerType, providerConfig } = theirs.source;
      const sources = registry.admin.records('skillRegistrySources');
      const { id } = await sources.create({
        name: 'mistake',
        namespace: 'rival',
        providerType,
        providerConfig,
      });
      for (const name of ['discover', 'sync'])
        expect(await codeOf(`skillRegistryAdmin:${name}`, { sourceId: id })).toBe(
          'SOURCE_EXPORT_NOT_GRANTED',
        );
    });

    it("cannot read the server's disk through a file: repository", async () => {
      for (const url of [secret.repository.url, secret.repository.path]) {
        expect(await codeOf('skillRegistryAdmin:connectRepository', { url, namespace: 'rival' })).toBe(
          'FORBIDDEN',
        );
        expect(
          await codeOf('gitRepositories:update', { filterByTk: own.repository.id, values: { url } }),
        ).toBe('FORBIDDEN');
      }
    });

    it("cannot move a record into another team's namespace, or out of it", async () => {
      const moves = [
        ['gitRepositories', own.repository.id, 'acme'],
        ['gitRepositories', own.repository.id, null],
        ['skillDefinitions', own.definition.id, 'acme'],
        ['skillDefinitions', own.definition.id, null],
        ['skillRegistrySources', own.source.id, 'acme'],
        ['gitRepositories', theirs.source.providerConfig.repositoryId, 'rival'],
        ['skillDefinitions', theirs.definition.id, 'rival'],
        ['skillDefinitions', theirs.unowned.id, 'rival'],
        ['skillRegistrySources', theirs.source.id, 'rival'],
      ];
      for (const [resource, filterByTk, namespace] of moves) {
        expect(await codeOf(`${resource}:update`, { filterByTk, values: { namespace } }), resource).toBe(
          'FORBIDDEN',
        );
      }
    });

    it("cannot rename an item across teams, and nor can an admin against its record's grant", async () => {
      for (const rename of [
        { sourceItemId: own.items[0].id, namespace: 'acme', slug: 'notes' },
        { sourceItemId: secret.items[0].id, namespace: 'rival', slug: 'merger' },
      ]) {
        expect(await codeOf('skillRegistryAdmin:resolve', rename)).toBe('FORBIDDEN');
        await expect(registry.admin.admin('resolve', rename)).rejects.toMatchObject({
          code: 'SOURCE_EXPORT_NOT_GRANTED',
        });
      }
    });
  });
});
