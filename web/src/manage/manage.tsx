import { ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Navigate, NavLink, Route, Routes } from 'react-router';
import { useSession } from '../api/session.ts';
import { NotFound } from '../shell/not-found.tsx';
import { SignIn } from '../shell/sign-in.tsx';
import { Empty, Title } from '../ui/page.tsx';
import { AREAS } from './areas.tsx';

export default function Manage(): ReactNode {
  const { user } = useSession();
  if (!user) return <SignIn title="Sign in to continue" />;
  const open = AREAS.filter((area) => area.opensTo(user.grants));
  const groups = [...new Set(open.map(({ group }) => group))];
  return (
    <div className="manage">
      <nav className="manage-nav" aria-label="Manage">
        {groups.map((group) => (
          <div key={group}>
            <p>{group}</p>
            {open
              .filter((area) => area.group === group)
              .map(({ path, label, icon: Icon }) => (
                <NavLink key={path} to={`/-/${path}`}>
                  <Icon /> {label}
                </NavLink>
              ))}
          </div>
        ))}
      </nav>
      <div className="stack">
        <Routes>
          <Route index element={<Navigate to={`/-/${open[0]?.path}`} replace />} />
          {AREAS.flatMap((area) =>
            Object.entries(area.pages).map(([path, page]) => (
              <Route
                key={area.path + path}
                path={area.path + path}
                element={open.includes(area) ? page : <NotAllowed />}
              />
            )),
          )}
          <Route path="*" element={<NotFound />} />
        </Routes>
      </div>
    </div>
  );
}

function NotAllowed(): ReactNode {
  return (
    <Empty icon={ShieldX} title="You lack the permission for this page">
      <Title>Not allowed</Title>
      <p>An administrator of this registry can grant it.</p>
    </Empty>
  );
}
