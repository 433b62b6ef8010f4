/**
 * Judges a URL as Go's `url.Parse` does. JavaScript's `URL` differs both ways: it refuses `https://`
 * and port 99999, and it repairs a stray `%` or a tab where Go refuses.
 */
import { z } from 'zod';

const SCHEME = /^[A-Za-z][A-Za-z0-9+.-]*(?=:)/;
const STRAY_PERCENT = /%(?![0-9A-Fa-f]{2})/;
const ASCII_CONTROL = /[^ -~\u0080-\uffff]/;
const NOT_IN_USERINFO = /[^\w.:~!$&'()*+,;=%@-]/;
const NOT_IN_HOST = /[^\w.:~!$&'()*+,;=%\]<>"\u0080-\uffff-]/;
/** A host may escape only bytes beyond ASCII, and `%` itself. */
const ESCAPED_ASCII = /%(?!25)[0-7]/;
const OPTIONAL_PORT = /^(:[0-9]*)?$/;

/** Says what is wrong, as the rest of a sentence that starts with the URL. */
export function sourceUrlFault(url: string): string | undefined {
  const scheme = SCHEME.exec(url)?.[0];
  if (!scheme)
    return 'must start with a scheme such as https:// (for git@host:path, write ssh://git@host/path)';
  if (scheme.length < 2) return 'has a one-letter scheme, as a Windows path does';

  const [address, fragment] = cut(url.slice(scheme.length + 1), '#');
  if (ASCII_CONTROL.test(address)) return 'holds a control character';
  const [location] = cut(address, '?');
  // Go leaves the query unchecked, and all of an opaque URL such as `urn:a:b`.
  const escaped = location.startsWith('/') ? [location, fragment] : [fragment];
  if (escaped.some((part) => STRAY_PERCENT.test(part))) return 'has a stray % (write %25)';
  if (!location.startsWith('//')) return undefined;

  const [authority] = cut(location.slice(2), '/');
  const hostStart = authority.lastIndexOf('@') + 1;
  if (NOT_IN_USERINFO.test(authority.slice(0, hostStart)))
    return 'has a character in its user name that needs a % escape';
  return hostFault(authority.slice(hostStart), scheme);
}

function hostFault(hostAndPort: string, scheme: string): string | undefined {
  const hostEnd = endOfHost(hostAndPort, scheme);
  if (!OPTIONAL_PORT.test(hostAndPort.slice(hostEnd))) return 'has a port that is not a number';
  const host = hostAndPort.slice(0, hostEnd);
  if (host.startsWith('[')) return isIpLiteral(host) ? undefined : 'has brackets around no IPv6 address';
  return NOT_IN_HOST.test(host) || ESCAPED_ASCII.test(host)
    ? 'has a character that no host may hold'
    : undefined;
}

function endOfHost(hostAndPort: string, scheme: string): number {
  if (hostAndPort.startsWith('[')) return hostAndPort.lastIndexOf(']') + 1 || hostAndPort.length;
  // Schemes other than HTTP may list several hosts, as in `postgres://a:1,b:2`.
  const colon = /^https?$/i.test(scheme) ? hostAndPort.indexOf(':') : hostAndPort.lastIndexOf(':');
  return colon < 0 ? hostAndPort.length : colon;
}

function isIpLiteral(host: string): boolean {
  const literal = host.slice(1, -1);
  const [address, zone] = cut(literal, '%25');
  if (!host.endsWith(']') || !z.ipv6().safeParse(address).success) return false;
  return address === literal || isZone(zone);
}

/** An escape in a zone may stand only for a space or for ASCII that needs no escape. */
function isZone(zone: string): boolean {
  const unescaped = zone
    .replace(/%(20|5B)/gi, '_')
    .replace(/%([0-7][0-9A-F])/gi, (escape, hex: string) =>
      escape === '%25' ? '_' : String.fromCharCode(parseInt(hex, 16)),
    );
  return zone !== '' && !unescaped.includes('%') && !NOT_IN_HOST.test(unescaped);
}

function cut(text: string, separator: string): [before: string, after: string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + separator.length)];
}
