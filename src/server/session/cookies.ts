import { stringifySetCookie, type SetCookie } from 'cookie';
import { SESSION_LIFE } from '../../registry/access/sessions.ts';
import { SESSION_COOKIE, type Exchange } from '../http/admission.ts';
import { publicOrigin } from '../http/client-address.ts';

export function setCookie({ services, request, reply }: Exchange, cookie: SetCookie): void {
  const secure = publicOrigin(request.raw, services.settings).startsWith('https:');
  reply.header(
    'set-cookie',
    stringifySetCookie({ path: '/', httpOnly: true, sameSite: 'strict', secure, ...cookie }),
  );
}

/** Without a secret, removes the cookie. */
export function setSessionCookie(exchange: Exchange, secret?: string): void {
  setCookie(exchange, {
    name: SESSION_COOKIE,
    value: secret ?? '',
    maxAge: secret ? SESSION_LIFE / 1_000 : 0,
  });
}
