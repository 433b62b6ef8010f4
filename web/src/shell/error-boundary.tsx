import { Component, type ReactNode } from 'react';
import { ErrorNotice } from '../ui/notice.tsx';

interface Props {
  resetOn: string;
  children: ReactNode;
}

/** Mostly met after an upgrade, when an open page asks for a script that the server no longer has. */
export class ErrorBoundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override componentDidUpdate(previous: Props): void {
    if (this.state.error && previous.resetOn !== this.props.resetOn) this.setState({ error: undefined });
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <ErrorNotice
        error={{ message: 'This page could not be shown.', hint: error.message }}
        onRetry={() => location.reload()}
      />
    );
  }
}
