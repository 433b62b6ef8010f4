/** The two gRPC calls that a host makes. Loaded on first use: reading a manifest needs none of it. */
import { Client, credentials } from '@grpc/grpc-js';
import { fromJSON, type MessageTypeDefinition } from '@grpc/proto-loader';
import type { AdapterInfo } from '../formats/adapter/verify.ts';

const one = (id: number, type = 'string') => ({ id, type });
const repeated = (id: number) => ({ ...one(id), rule: 'repeated' });
const map = (id: number, type: string) => ({ ...one(id, type), keyType: 'string' });

const INFO_MESSAGES = {
  InfoResponse: {
    fields: {
      name: one(1),
      version: one(2),
      description: one(3),
      capabilities: repeated(4),
      platforms: repeated(5),
      sdk_protocol_version: one(6),
      source_url: one(7),
      config_schema: one(8, 'Schema'),
      input_schema: one(9, 'Schema'),
      output_schema: one(10, 'Schema'),
      secrets: map(11, 'string'),
      permissions: repeated(12),
      compatible_environments: repeated(13),
      container_image: one(14),
    },
  },
  Schema: { fields: { fields: map(1, 'Field') } },
  Field: {
    fields: {
      type: one(1),
      required: one(2, 'bool'),
      description: one(3),
      default_str: one(4),
      sensitive: one(5, 'bool'),
    },
  },
};

const InfoResponse = fromJSON({ nested: INFO_MESSAGES }, { defaults: true })
  .InfoResponse as MessageTypeDefinition<object, AdapterInfo>;

const SHUTDOWN_TIMEOUT_MS = 1000;

export class Connection {
  readonly #client: Client;

  constructor(target: string) {
    // The adapter is on this machine, whatever HTTPS_PROXY says.
    this.#client = new Client(target, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
  }

  info(): Promise<AdapterInfo> {
    return this.#call('/criteria.v2.AdapterService/Info', InfoResponse.deserialize, Infinity);
  }

  /** Asks the adapter to exit, and hangs up. Many exit before they answer, so an error means nothing. */
  async shutDown(): Promise<void> {
    const deadline = Date.now() + SHUTDOWN_TIMEOUT_MS;
    await this.#call('/plugin.GRPCController/Shutdown', () => ({}), deadline).catch(() => undefined);
    this.#client.close();
  }

  #call<Answer>(method: string, decode: (bytes: Buffer) => Answer, deadline: number): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#client.makeUnaryRequest(
        method,
        () => Buffer.alloc(0),
        decode,
        {},
        { deadline },
        (error, answer) => {
          if (error) reject(error);
          else resolve(answer as Answer);
        },
      );
    });
  }
}
