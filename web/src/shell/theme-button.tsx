import { Contrast, Moon, Sun } from 'lucide-react';
import { useLayoutEffect, useState, type ReactNode } from 'react';

const STORAGE_KEY = 'theme';
const THEMES = {
  system: { icon: Contrast, next: 'dark' },
  dark: { icon: Moon, next: 'light' },
  light: { icon: Sun, next: 'system' },
} as const;

type Theme = keyof typeof THEMES;

function savedTheme(): Theme {
  const saved = localStorage.getItem(STORAGE_KEY);
  return saved === 'dark' || saved === 'light' ? saved : 'system';
}

export function ThemeButton(): ReactNode {
  const [theme, setTheme] = useState(savedTheme);
  const { icon: Icon, next } = THEMES[theme];
  const label = `Theme: ${theme}. Switch to ${next}`;

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  function change(): void {
    localStorage.setItem(STORAGE_KEY, next);
    setTheme(next);
  }

  return (
    <button type="button" className="icon-button" aria-label={label} title={label} onClick={change}>
      <Icon />
    </button>
  );
}
