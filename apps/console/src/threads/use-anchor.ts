import { useEffect, useLayoutEffect, useRef, type RefObject } from 'react';

const NEAR_PX = 80;

const root = document.documentElement;

/**
 * Keeps a chat's reader in place: at its end as it grows, unless they have scrolled up, and at the same entry when
 * earlier ones come above. `first` tells the topmost entry.
 */
export function useAnchor(first: string | undefined): { page: RefObject<HTMLDivElement | null>; toEnd: () => void } {
  const page = useRef<HTMLDivElement>(null);
  const fromEnd = useRef(0);
  useEffect(() => {
    let top = scrollY;
    const note = (): void => {
      // The page may have grown since it was last moved to its end, and that is no step back by the reader.
      if (scrollY < top || fromEnd.current > NEAR_PX) fromEnd.current = root.scrollHeight - scrollY - innerHeight;
      top = scrollY;
    };
    const grown = new ResizeObserver(() => {
      if (fromEnd.current <= NEAR_PX) scrollTo(0, root.scrollHeight);
      else note();
    });
    if (page.current) grown.observe(page.current);
    addEventListener('scroll', note);
    return () => (grown.disconnect(), removeEventListener('scroll', note));
  }, []);
  useLayoutEffect(() => void scrollTo(0, root.scrollHeight - innerHeight - fromEnd.current), [first]);
  return { page, toEnd: () => void (fromEnd.current = 0) };
}
