import type { RecordInput, WritableResource } from '../formats/api/record-inputs.ts';
import type { RecordOf, RecordPage, Resource } from '../formats/api/records.ts';
import type { Transport } from './transport.ts';

export type RecordFilter<R extends Resource> = {
  [F in keyof RecordOf<R>]?: string | number | boolean | null;
};
type Values<R extends Resource> = R extends WritableResource ? RecordInput<R> : never;

const LARGEST_PAGE = 1_000;

/** One kind of management record. Lists run oldest first; runs and the audit log newest first. */
export class Records<R extends Resource> {
  readonly #transport: Transport;
  readonly #path: string;

  constructor(transport: Transport, resource: R) {
    this.#transport = transport;
    this.#path = `/api/${resource}`;
  }

  list(query: { page?: number; pageSize?: number; filter?: RecordFilter<R> } = {}): Promise<RecordPage<R>> {
    return this.#transport.get(`${this.#path}:list`, { ...query, filter: JSON.stringify(query.filter) });
  }

  /** Every page. */
  async all(filter?: RecordFilter<R>): Promise<RecordOf<R>[]> {
    const rows: RecordOf<R>[] = [];
    for (let page = 1; ; page++) {
      const { data, meta } = await this.list({ page, pageSize: LARGEST_PAGE, filter });
      rows.push(...data);
      if (page >= meta.totalPage) return rows;
    }
  }

  async get(id: string): Promise<RecordOf<R>> {
    return (await this.#transport.get<{ data: RecordOf<R> }>(`${this.#path}:get`, { filterByTk: id })).data;
  }

  create(values: Values<R>): Promise<RecordOf<R>> {
    return this.#write('create', values);
  }

  /** A namespace's `id` may be its name. */
  update(id: string, values: Partial<Values<R>>): Promise<RecordOf<R>> {
    return this.#write('update', { filterByTk: id, values });
  }

  async destroy(id: string): Promise<void> {
    await this.#write('destroy', { filterByTk: id });
  }

  async #write(action: string, body: unknown): Promise<RecordOf<R>> {
    return (await this.#transport.post<{ data: RecordOf<R> }>(`${this.#path}:${action}`, body)).data;
  }
}
