import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { AddressRange } from '../settings/kinds.ts';
import type { Settings } from '../settings/read.ts';

type Address = AddressRange[0];

/** Some proxies append the port. */
function parseAddress(text: string): Address | undefined {
  const bare = text.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
  return isIP(bare) && ipaddr.isValid(bare) ? ipaddr.process(bare) : undefined;
}

function isTrusted(address: Address, trusted: AddressRange[]): boolean {
  return trusted.some((range) => range[0].kind() === address.kind() && address.match(range));
}

/** Whom limits count a request against. One IPv6 client has a whole /64 to choose from, so that is its name. */
export function clientAddress({ socket, headers }: IncomingMessage, trusted: AddressRange[]): string {
  const peer = socket.remoteAddress ?? '';
  if (trusted.length === 0 && !peer.includes(':')) return peer;
  let address = parseAddress(peer);
  const forwarded = String(headers['x-forwarded-for'] ?? '').split(',');
  // Entries left of the first untrusted one are the client's own words.
  while (address && isTrusted(address, trusted)) {
    const next = parseAddress(forwarded.pop() ?? '');
    if (!next) break;
    address = next;
  }
  return address instanceof ipaddr.IPv6
    ? `${address.parts
        .slice(0, 4)
        .map((part) => part.toString(16))
        .join(':')}::/64`
    : (address?.toString() ?? peer);
}

/** The address under which the client reached us. */
export function publicOrigin({ socket, headers }: IncomingMessage, settings: Settings): string {
  if (settings.BASE_URL) return settings.BASE_URL;
  const peer = parseAddress(socket.remoteAddress ?? '');
  const isSecure =
    peer && isTrusted(peer, settings.TRUST_PROXY_CIDRS) && headers['x-forwarded-proto'] === 'https';
  return (
    URL.parse(`${isSecure ? 'https' : 'http'}://${headers.host ?? 'localhost'}`)?.origin ?? 'http://localhost'
  );
}
