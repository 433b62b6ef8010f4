import { useLocation, useNavigate, type NavigateOptions } from 'react-router';

export type Changes = Record<string, string | number | undefined>;

/** Goes with every change of a filter, since a place in the old results means nothing in the new. */
export const FIRST_PAGE: Changes = { cursor: undefined, page: undefined };

export interface UrlState {
  get: (name: string) => string | undefined;
  /** Counted from 1. */
  page: number;
  /** This page's address with some parameters changed; a blank one is dropped. */
  link: (changes: Changes) => string;
  set: (changes: Changes, options?: NavigateOptions) => void;
}

/** The state that a page keeps in its URL. */
export function useUrlState(): UrlState {
  const { search } = useLocation();
  const navigate = useNavigate();
  const current = new URLSearchParams(search);
  const link = (changes: Changes): string =>
    queryString({ ...Object.fromEntries(current), ...changes }) || '?';
  return {
    get: (name) => current.get(name)?.trim() || undefined,
    page: Math.max(1, Number.parseInt(current.get('page') ?? '') || 1),
    link,
    set: (changes, options) => void navigate(link(changes), options),
  };
}

export function queryString(values: Changes): string {
  const pairs = Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : '';
}
