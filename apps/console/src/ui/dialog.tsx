import { useMutation, useQueryClient } from '@tanstack/react-query';
import { X, type LucideIcon } from 'lucide-react';
import { useId, useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import { newEventId } from '../api/client';
import { Notice } from './states';

interface DialogProps {
  title: string;
  onClose: () => void;
  className?: string;
  children: ReactNode;
}

/** Open for as long as it is drawn. The browser keeps the focus inside, and gives it back. */
export function Dialog({ title, onClose, className, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>('textarea')?.focus();
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      className={className}
      aria-labelledby={id}
      // React would pass it on to a dialog around this one.
      onCancel={(event) => (event.stopPropagation(), onClose())}
    >
      <div className="dialog-head">
        <h2 id={id}>{title}</h2>
        <button className="icon-button" aria-label="Close" onClick={onClose}>
          <X />
        </button>
      </div>
      {children}
    </dialog>
  );
}

/** A form's fields. One that was left blank is absent. */
export type Fields = Partial<Record<string, string>>;

interface OrderProps {
  title: string;
  confirm: string;
  isDangerous?: boolean;
  /** `eventId` is the same for each try, so an order whose answer was lost is carried out once. */
  send: (fields: Fields, eventId: string) => Promise<unknown>;
  children: ReactNode;
}

function OrderDialog({
  title,
  confirm,
  isDangerous,
  send,
  onClose,
  children,
}: OrderProps & { onClose: () => void }): ReactNode {
  const [eventId] = useState(newEventId);
  const client = useQueryClient();
  const order = useMutation({
    mutationFn(form: HTMLFormElement) {
      const entries = [...new FormData(form)] as [string, string][];
      return send(Object.fromEntries(entries.filter(([, value]) => value.trim())), eventId);
    },
    onSuccess() {
      void client.invalidateQueries();
      onClose();
    },
  });
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="dialog-body"
        onSubmit={(event) => {
          event.preventDefault();
          if (!order.isPending) order.mutate(event.currentTarget);
        }}
        onKeyDown={(event) => {
          if (event.key === 'Enter' && (event.metaKey || event.ctrlKey)) event.currentTarget.requestSubmit();
        }}
      >
        {children}
        {order.error && (
          <Notice tone="bad" role="alert">
            {order.error.message}
          </Notice>
        )}
        <div className="row end">
          <button type="button" className="button" onClick={onClose}>
            Back
          </button>
          <button className={`button ${isDangerous ? 'danger' : 'primary'}`} aria-disabled={order.isPending}>
            {confirm}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

interface OrderButtonProps extends OrderProps {
  label: string;
  icon: LucideIcon;
  /** Without it there is no button. A form that is open stays, so that nothing typed is lost. */
  isOffered: boolean;
}

/** A button that asks for the details of an order, and then sends it. */
export function Order({ label, icon: Icon, isOffered, ...order }: OrderButtonProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      {isOffered && (
        <button className="button" onClick={() => setOpen(true)}>
          <Icon />
          {label}
        </button>
      )}
      {isOpen && <OrderDialog {...order} onClose={() => setOpen(false)} />}
    </>
  );
}

export const MessageField = ({ required }: { required?: boolean }): ReactNode => (
  <label className="field">
    {required ? 'Message' : 'Message (optional)'}
    <textarea name="message" rows={4} required={required} />
  </label>
);
